// Posting a note, for `holdgate note` and for any tool that does the same.

import { timePrefixedId } from '../../../schema/bytes.ts';
import { MAX_TEXT_LENGTH } from '../../../schema/record.ts';
import { UserError } from '../../base/errors.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { World } from '../../effects/world.ts';
import { headerOf, uploadsFrom } from '../../hook/commit.ts';
import type { Device } from '../../store/device.ts';
import type { OpStore } from '../../store/store.ts';
import { openActionContext } from '../action-context.ts';
import { learnFromNote } from '../knowledge/index.ts';
import { afterNote, noteCall, unposted } from './unposted.ts';

export interface Note {
  text: string;
  /** Given only by someone who knows it. */
  session?: string | undefined;
  /** The session that the caller's environment names, which can be out of date. */
  inheritedSession?: string | undefined;
}

export interface Posted {
  id: string;
  /** Undefined when it cannot be told which session posted it. */
  session: string | undefined;
  uploads: boolean;
}

export const describePosted = ({ uploads }: Posted): string =>
  uploads ? 'Noted. It goes to the fleet at the next sync.' : 'Noted. It stays on this machine.';

/** A note that no known session posts is credited to the project's only session that owes one. */
function onlyDebtor(store: OpStore, { roots }: World): string | undefined {
  const owing = store.recallAll(unposted.key).filter(({ value }) => {
    const { project, changes, holds } = unposted.parse(value);
    return project && roots.includes(project) && changes + holds > 0;
  });
  return owing.length === 1 ? owing[0]?.session : undefined;
}

/** Stores the note for the next push, and releases its session's hold. It needs no network. */
export async function postNote(device: Device, world: World, note: Note): Promise<Posted> {
  const text = note.text.trim();
  if (!text) throw new UserError('The note is empty. Say what was learned.');
  if (text.length > MAX_TEXT_LENGTH) {
    throw new UserError(
      `The note has ${text.length} characters, and the most is ${MAX_TEXT_LENGTH}. Post it in parts.`,
    );
  }
  const context = await openActionContext(device, world, noteCall(text, world), note.inheritedSession);
  const { layers, store, now } = context;
  const uploads = uploadsFrom(layers, world);
  const id = timePrefixedId(now);
  return store.transaction(() => {
    const session = note.session ?? (context.session || onlyDebtor(store, world));
    const state = unposted.parse(session && store.recall(session, unposted.key));
    const header = headerOf({ session, agent: state.agent }, world, layers, now);
    store.records.add({ id, ...header, kind: 'note', text: excerpt(text, MAX_TEXT_LENGTH) }, uploads);
    if (session) store.remember(session, unposted.key, afterNote(state, now), now);
    learnFromNote({ ...context, session: session ?? '' }, text);
    return { id, session, uploads };
  });
}
