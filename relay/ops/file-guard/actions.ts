// `holdgate reserve`, and the tool of that name.

import { resolve } from 'node:path';
import { durationMs, timestamp } from '../../../schema/common.ts';
import { UserError } from '../../base/errors.ts';
import { canonical } from '../../base/glob.ts';
import { redact } from '../../effects/redaction/redact.ts';
import { realPath } from '../../host/world.ts';
import { type ActionContext, checkedText, type Reply, unlessOn } from '../action-context.ts';
import { projectPath } from '../changed-files.ts';
import { activeTask } from '../task-guard/index.ts';
import { flattened } from '../wording.ts';
import { describeReservation } from './index.ts';
import { type Reservation, Reservations } from './tables.ts';

const MAX_PATHS = 1000;
const MAX_PURPOSE_LENGTH = 200;
const MAX_LIFE_MS = durationMs('24h');

function pathsOf({ world }: ActionContext, given: readonly string[]): string[] {
  if (given.length > MAX_PATHS) throw new UserError(`That is more than ${MAX_PATHS} paths. Give their folder.`);
  const paths = given.map((path) => {
    if (path === '') throw new UserError('A path is empty.');
    const real = realPath(resolve(world.cwd, path));
    if (path.includes('*') && !world.disk.kind(real)) {
      throw new UserError(`${path} is a pattern. Give files, or a folder, which covers all that is in it.`);
    }
    return canonical(real, world.caseInsensitive);
  });
  return [...new Set(paths)];
}

const describe = ({ world, now }: ActionContext, held: Reservation): string =>
  `${projectPath(held.path, world) ?? held.path} is ${describeReservation(held, now)}.`;

const replyFor = (context: ActionContext, held: readonly Reservation[], ...more: string[]): Reply => ({
  lines: [...held.map((one) => describe(context, one)), ...more],
  data: held.map(({ path, session, agent, purpose, expires_at }) => ({
    path,
    session: session || null,
    agent: agent || null,
    purpose,
    expires_at: timestamp(expires_at),
  })),
});

export function listReservations(context: ActionContext): Reply {
  const held = context.store.tables(Reservations).list(context.now);
  return held.length > 0 ? replyFor(context, held) : replyFor(context, [], 'Nothing is reserved.');
}

/** Takes all of the paths or none. */
export function reserve(context: ActionContext, given: readonly string[], why?: string, lifeMs?: number): Reply {
  const { store, session, agent, now, ops } = context;
  if (given.length === 0) throw new UserError('Name a file or a folder to reserve.');
  if (lifeMs && lifeMs > MAX_LIFE_MS) throw new UserError('A reservation lasts at most 24h.');
  const stated = why === undefined ? undefined : redact(flattened(checkedText('purpose', why, MAX_PURPOSE_LENGTH)));
  const purpose = stated ?? activeTask(store, context)?.title ?? 'editing';
  const expires_at = now + (lifeMs ?? durationMs(ops.file_guard?.ttl ?? '15m'));
  const wanted = pathsOf(context, given).map(
    (path): Reservation => ({ path, session, agent, purpose, expires_at, basis: 'command' }),
  );
  store.transaction(() => {
    const obstacles = wanted.flatMap(({ path }) => store.tables(Reservations).obstacle(path, true, context, now) ?? []);
    const reasons = new Set(obstacles.map((held) => describe(context, held)));
    if (reasons.size > 0) throw new UserError(['Nothing was reserved.', ...reasons].join('\n'));
    for (const reservation of wanted) store.tables(Reservations).put(reservation, now);
  });
  return replyFor(context, wanted, ...unlessOn(context, 'file_guard', 'writes are not checked against this'));
}

/** With no paths, all of the caller's. A lead frees its subagents' too, and with `force` the person frees anyone's. */
export function release(context: ActionContext, given: readonly string[], force: boolean = false): Reply {
  const { store, session, agent, now } = context;
  if (force && session) throw new UserError("Only the user can free another's reservation, from a terminal.");
  const whose = force ? {} : { session, ...(agent && { agent }) };
  const paths = pathsOf(context, given);
  store.tables(Reservations).prune({ now });
  const released = (paths.length > 0 ? paths : [undefined]).reduce(
    (count, path) => count + store.tables(Reservations).release({ ...whose, path }),
    0,
  );
  const left = paths.flatMap((path) => store.tables(Reservations).obstacle(path, true, context, now) ?? []);
  return { lines: [`Released ${released}.`, ...left.map((held) => describe(context, held))], data: { released } };
}
