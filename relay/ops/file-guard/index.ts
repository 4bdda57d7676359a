import { durationMs } from '../../../schema/common.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import { MINUTE_MS } from '../../../schema/time.ts';
import { Conflict } from '../../base/errors.ts';
import { canonical } from '../../base/glob.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { isKnown } from '../../base/unknown.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import { expectCalls } from '../caller.ts';
import { changesMade, goesAhead, isAmong, isStrict, ownChanges, projectPath } from '../changed-files.ts';
import { type Holder, holderOf, projectSessionOf } from '../project.ts';
import { activeTask } from '../task-guard/index.ts';
import { moment } from '../wording.ts';
import { type Reservation, Reservations } from './tables.ts';

type Context = OpContext<SettingsOf<'file_guard'>>;

/** A command that writes more than this is a bulk change, and reserves only these. All of its files are checked. */
const MAX_TAKEN = 200;
const SOON_MS = MINUTE_MS;

interface Target {
  path: string;
  /** All that is beneath it changes too. */
  whole: boolean;
}

const targetsOf = ({ steps, world }: Context): Target[] =>
  ownChanges({ steps, world })
    .filter(({ real }) => isKnown(real))
    .map(({ real, recursive }) => ({
      path: canonical(real, world.caseInsensitive),
      whole: recursive && world.disk.kind(real) !== 'file',
    }));

const obstacleTo = ({ path, whole }: Target, { services, event, now }: Context): Reservation | undefined =>
  services.store().tables(Reservations).obstacle(path, whole, holderOf(event), now);

/** The paths that each event's gate found reserved. The commit uses them to detect newer reservations. */
const contested = new WeakMap<object, Set<string>>();

/** Clearing a folder does not reserve it: that would lock others out of all that they put there. */
const reservable = (context: Context, wanted: (target: Target) => boolean = () => true): Target[] =>
  targetsOf(context)
    .filter((target) => !target.whole && wanted(target) && isAmong(context.settings.paths, target.path, context.world))
    .slice(0, MAX_TAKEN);

function take(context: Context, basis: 'pending' | 'write'): void {
  const { event, now, settings } = context;
  const holder = holderOf(event);
  // A reservation that the writer already holds is renewed after the write, not before it.
  const reserved = (): Reservations => context.services.store().tables(Reservations);
  const isHeld = ({ path }: Target): boolean => basis === 'pending' && reserved().has(path, holder, now + SOON_MS);
  const targets = reservable(context, (target) => !isHeld(target));
  if (targets.length === 0) return;
  const who = projectSessionOf(context);
  const expires_at = now + durationMs(settings.ttl);
  context.write((store) => {
    const reservations = store.tables(Reservations);
    const purpose = activeTask(store, who)?.title ?? 'editing';
    for (const { path } of targets) {
      if (!reservations.obstacle(path, false, holder, now)) {
        reservations.put({ ...holder, path, purpose, expires_at, basis }, now);
      } else if (basis === 'pending' && !contested.get(event)?.has(path)) {
        throw new Conflict(`${path} has just been reserved`);
      }
    }
  });
}

function free(context: Context, which: Partial<Reservation>): void {
  context.write((store) => void store.tables(Reservations).release(which));
}

function describeHolder({ session, agent }: Holder): string {
  if (!session) return 'the user';
  return agent ? `subagent ${agent} of session ${session}` : `session ${session}`;
}

export function describeReservation(held: Reservation, now: number): string {
  const minutes = Math.ceil((held.expires_at - now) / MINUTE_MS);
  const until = `${moment(held.expires_at)} (${minutes} min from now)`;
  return `reserved by ${describeHolder(held)} for ${JSON.stringify(held.purpose)} until ${until}`;
}

function wayForward(held: Reservation, { event, ops, services }: Context): string {
  const wait = 'Work on other files until it is free';
  if (held.session === event.session) {
    const release = `${services.command()} reserve --release ${shellQuote(held.path)}`;
    return `${wait}. If that subagent is no longer running, the lead can free it: \`${release}\`.`;
  }
  if (!ops.mail || !held.session) return `${wait}.`;
  return `${wait}, or ask its holder: \`${services.command()} mail send --to ${held.session} "TEXT"\`.`;
}

export const fileGuard: Op<Context['settings']> = {
  name: 'file_guard',
  tables: [Reservations],

  gate(context) {
    const { event, settings, services, world, now } = context;
    if (event.kind !== 'tool_call') return undefined;
    const blocked = targetsOf(context).flatMap((target) => {
      const held = obstacleTo(target, context);
      return held ? [{ ...target, held }] : [];
    });
    const [first] = blocked;
    if (!first) return undefined;
    contested.set(event, new Set(blocked.map(({ path }) => path)));
    const shown = (path: string): string => projectPath(path, world) ?? path;
    const { held } = first;
    return {
      action: isStrict(settings, services.env.HOLDGATE_FILE_GUARD_MODE) ? 'deny' : 'warn',
      reason: 'Someone else has reserved it.',
      detail: `${shown(held.path)} is ${describeReservation(held, now)}.`,
      evidence: blocked.map(({ path }) => shown(path)).join(', '),
      instead: wayForward(held, context),
    };
  },

  record(context) {
    const { event } = context;
    const holder = holderOf(event);
    expectCalls('reserve', context);
    if (goesAhead(context)) take(context, 'pending');
    else if (event.kind === 'tool_result') {
      if (changesMade(context).length > 0) take(context, 'write');
      else for (const { path } of reservable(context)) free(context, { ...holder, path, basis: 'pending' });
    } else if (event.kind === 'session_end') free(context, { session: event.session });
    else if (event.kind === 'subagent_stop' && holder.agent) free(context, holder);
    else if (event.kind === 'stop') {
      // No event follows a write that the user declines, or a subagent that the user interrupts.
      free(context, { ...holder, basis: 'pending' });
      if (event.backgroundAgents === 0 && !holder.agent) {
        context.write((store) => store.tables(Reservations).releaseSubagents(event.session));
      }
    }
  },
};
