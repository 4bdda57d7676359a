// Posting a note, for `holdgate note` and for any tool that does the same.

import { timePrefixedId } from '../../../schema/bytes.ts';
import { MAX_TEXT_LENGTH } from '../../../schema/record.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { UserError } from '../../base/errors.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { World } from '../../effects/world.ts';
import { settingsInForce } from '../../engine/op-selection.ts';
import { headerOf, uploadsFrom } from '../../hook/commit.ts';
import type { Device } from '../../store/device.ts';
import { EXPECTED_MS } from '../caller.ts';
import { digestOf } from '../digest.ts';
import { clockOf, learn } from '../knowledge/findings.ts';
import { knowledge } from '../knowledge/index.ts';
import { projectOf } from '../project.ts';
import { afterNote, unposted } from './unposted.ts';

/** What `holdgate note` says where it cannot write, as in an agent's sandbox. The hook, which can, looks for it. */
export const NOT_STORED = "This command cannot write to Holdgate's store";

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

/** The session whose hook saw this note coming, or that the environment names, or the only one here that owes one. */
function authorOf({ text, inheritedSession }: Note, { store, now }: Device, world: World): string | undefined {
  const sessions = store
    .get()
    .recallAll(unposted.key)
    .map(({ session, value }) => ({ session, ...unposted.parse(value) }));
  const expecting = sessions.filter(({ expected }) => expected && now() - expected.at < EXPECTED_MS);
  const digest = digestOf(text);
  const exact = expecting.filter(({ expected }) => expected?.digest === digest).map(({ session }) => session);
  if (exact.length > 0) return exact.find((session) => session === inheritedSession) ?? exact.at(-1);
  if (inheritedSession) return inheritedSession;
  const only = (candidates: typeof sessions): string | undefined => {
    const here = candidates.filter(({ project }) => project && world.roots.includes(project));
    return here.length === 1 ? here[0]?.session : undefined;
  };
  return (
    only(expecting.filter(({ expected }) => !expected?.digest)) ??
    only(sessions.filter(({ changes, holds }) => changes + holds > 0))
  );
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
  const layers = await createLayerLoader(device.home).load(world.roots);
  const uploads = uploadsFrom(layers, world);
  const store = device.store.get();
  const now = device.now();
  const id = timePrefixedId(now);
  return store.db.transaction(() => {
    const session = note.session ?? authorOf(note, device, world);
    const state = unposted.parse(session && store.recall(session, unposted.key));
    const header = headerOf({ session, agent: state.agent }, world, layers, now);
    store.records.add({ id, ...header, kind: 'note', text: excerpt(text, MAX_TEXT_LENGTH) }, uploads);
    if (session) store.remember(session, unposted.key, afterNote(state, now), now);
    const settings = settingsInForce(knowledge, layers.all, world);
    if (settings?.findings.includes('note')) {
      learn(store, clockOf({ project: projectOf(world), session: session ?? '', now }, settings), 'note', text);
    }
    return { id, session, uploads };
  });
}
