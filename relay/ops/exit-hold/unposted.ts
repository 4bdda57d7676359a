import * as v from 'valibot';
import type { SessionBody } from '../../../schema/record.ts';
import { DAY_MS } from '../../../schema/time.ts';
import { isKnown } from '../../base/unknown.ts';
import type { World } from '../../effects/world.ts';
import type { OpContext } from '../../engine/op.ts';
import type { OwnCall } from '../caller.ts';
import { sessionState } from '../session-state.ts';

/** What a session has done since its last note. */
export const unposted = sessionState(
  'exit_hold',
  v.object({
    agent: v.optional(v.string()),
    project: v.optional(v.string()),
    changes: v.number(),
    holds: v.number(),
    /** Holds in observe mode are counted separately, so that they do not use up `max_holds`. */
    suppressedHolds: v.number(),
    notedAt: v.optional(v.number()),
    /** The session's end has been recorded, and it has done nothing since. */
    left: v.optional(v.boolean()),
  }),
  { changes: 0, holds: 0, suppressedHolds: 0 },
);
export type Unposted = ReturnType<typeof unposted.parse>;

export const afterNote = ({ agent, project }: Unposted, now: number): Unposted => ({
  ...unposted.parse(undefined),
  agent,
  project,
  notedAt: now,
});

/** A note is recognised by its text, since that may come from arguments, stdin or the MCP tool. */
export const noteCall = (text: string, world: World): OwnCall => ({
  name: 'note',
  given: text && isKnown(text) ? [text.trim()] : undefined,
  project: world.roots[0],
});

/** What `holdgate note` says where it cannot write, as in an agent's sandbox. The hook, which can, looks for it. */
export const NOT_STORED = "This command cannot write to Holdgate's store";

/** A session that was killed sends no last event. After this long it is taken to have left. */
const ABANDONED_MS = DAY_MS;

const bodyOf = ({ changes, holds }: Unposted, owesNote: boolean): SessionBody => ({
  kind: 'session',
  state: owesNote ? 'unposted' : 'ended',
  changes,
  holds,
});

export function recordEnd(context: OpContext<unknown>, state: Unposted, owesNote: boolean): void {
  if (state.left || (!owesNote && state.notedAt === undefined)) return;
  context.record(bodyOf(state, owesNote));
  unposted.update(context, (stored) => ({ ...stored, left: true }));
}

/** Only this project's sessions, since what may be uploaded is known only for the project at hand. */
export function recordAbandoned(context: OpContext<unknown>): void {
  const { event, world, now, services } = context;
  for (const { session, at, value } of services.store().recallAll(unposted.key)) {
    const state = unposted.parse(value);
    const owesNote = state.holds + state.suppressedHolds > 0 || (state.changes > 0 && state.notedAt === undefined);
    const isGone = session !== event.session && now - at >= ABANDONED_MS && state.project === world.roots[0];
    if (!isGone || !owesNote || state.left) continue;
    context.record(bodyOf(state, true), { upload: true, of: { session, agent: state.agent } });
    context.write((store) => store.remember(session, unposted.key, { ...state, left: true }, at));
  }
}
