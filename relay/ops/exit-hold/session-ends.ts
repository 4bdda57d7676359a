// The `session` records: how each session that did work left.
import type { SessionBody } from '../../../schema/record.ts';
import { DAY_MS } from '../../../schema/time.ts';
import type { OpContext } from '../../engine/op.ts';
import { type Unposted, unposted } from './unposted.ts';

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
