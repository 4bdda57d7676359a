import { and, eq } from 'drizzle-orm';
import type { ReleasesQuery } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { describeStage, type Evidence, type Rollout } from '../../schema/rollout.ts';
import { ApiFailure } from '../errors.ts';
import { MIN_CALLS_AS_EVIDENCE, witnessesNeeded } from '../evidence.ts';
import { type Action, type AuditContext, auditEntry, SERVER_ACTOR } from './audit.ts';
import { widen } from './cohorts.ts';
import { type Database, newestFirst, type Page } from './database.ts';
import { type FleetEvent, raiseEvent } from './events.ts';
import { currentSerial } from './releases.ts';
import { readEvidence } from './rollout-tallies.ts';
import { type RolloutRow, rollouts } from './tables.ts';

function obstacles(
  { plan, stage, stageStartedAt, stageDevices }: RolloutRow,
  evidence: Evidence,
  now: number,
): string[] {
  const earliest = stageStartedAt + 1000 * plan.stage_seconds;
  const needed = witnessesNeeded(stageDevices);
  const { witnesses } = evidence.candidate;
  return [
    now < earliest && `The stage lasts until ${timestamp(earliest)}.`,
    witnesses < needed &&
      `Devices that have made ${MIN_CALLS_AS_EVIDENCE} calls on the candidate: ${witnesses} of the ${needed} needed.`,
    evidence.stable.devices === 0 &&
      stage < plan.stages.length - 1 &&
      'No device on stable has reported calls to compare with.',
    evidence.finding,
  ].filter((obstacle) => typeof obstacle === 'string');
}

function toRollout(row: RolloutRow): Rollout {
  const { serial, state, plan, stage, halt, evidence } = row;
  return {
    ...{ serial, state, ...plan, stage, halt, evidence },
    stage_devices: row.stageDevices,
    stage_started_at: timestamp(row.stageStartedAt),
    started_at: timestamp(row.startedAt),
    started_by: row.startedBy,
    ended_at: row.endedAt === null ? null : timestamp(row.endedAt),
    waiting_for: [],
  };
}

/** A running rollout comes with its evidence as it is now. */
async function findRow(db: Database, serial?: number): Promise<RolloutRow | undefined> {
  const row = await db
    .select()
    .from(rollouts)
    .where(eq(rollouts.serial, serial ?? currentSerial))
    .get();
  return row?.state === 'running' ? { ...row, evidence: await readEvidence(db, row) } : row;
}

function describe(row: RolloutRow, now: number): Rollout {
  const waiting = row.state === 'running' && row.evidence ? obstacles(row, row.evidence, now) : [];
  return { ...toRollout(row), waiting_for: waiting };
}

/** The rollout of a release; by default, of the newest. Undefined when that release has none. */
export async function findRollout(db: Database, now: number, serial?: number): Promise<Rollout | undefined> {
  const row = await findRow(db, serial);
  return row && describe(row, now);
}

export const listRollouts = (db: Database, query: ReleasesQuery): Promise<Page<Rollout>> =>
  newestFirst(db.select().from(rollouts), rollouts.serial, query, toRollout);

/** Undefined when the rollout is no longer as `row` has it. A halt is not lost to an advance that got in first. */
async function change(
  by: AuditContext,
  row: RolloutRow,
  values: Partial<RolloutRow>,
  action: Action,
  event?: FleetEvent,
): Promise<RolloutRow | undefined> {
  const unchanged = and(eq(rollouts.state, row.state), values.halt ? undefined : eq(rollouts.stage, row.stage));
  const [[changed]] = await by.db.batch([
    by.db
      .update(rollouts)
      .set({ ...values, evidence: row.evidence })
      .where(and(eq(rollouts.serial, row.serial), eq(rollouts.serial, currentSerial), unchanged))
      .returning(),
    auditEntry(by, { ...action, target: row.serial }),
    ...(event ? [raiseEvent(by, event)] : []),
  ]);
  return changed;
}

async function advance(by: AuditContext, row: RolloutRow): Promise<RolloutRow | undefined> {
  const { db, now } = by;
  const { serial, plan } = row;
  const stage = row.stage + 1;
  const next = plan.stages[stage];
  if (!next) {
    const text = `The rollout of release ${serial} is complete.`;
    const event = { type: 'rollout.completed', text, data: { serial } } as const;
    return change(by, row, { state: 'complete', endedAt: now }, { action: 'rollout.complete' }, event);
  }
  const values = { ...(await widen(db, row, next, plan.min_devices, now)), stage, stageStartedAt: now };
  return change(by, row, values, { action: 'rollout.advance', detail: { to: describeStage(next) } });
}

function halt(by: AuditContext, row: RolloutRow, reason: string): Promise<RolloutRow | undefined> {
  const { serial, stage } = row;
  const halted = { by: by.caller.name, reason };
  const text = `The rollout of release ${serial} was halted in stage ${stage + 1} by ${halted.by}, and devices are returning to stable. ${reason}`;
  return change(
    by,
    row,
    { state: 'halted', endedAt: by.now, halt: halted },
    { action: 'rollout.halt', detail: { reason } },
    { type: 'rollout.halted', text, data: { serial, stage, ...halted } },
  );
}

export function noRollout(serial: number): never {
  throw new ApiFailure('not_found', `release ${serial} has no rollout`);
}

/** Leaves stage `from` without waiting for time or evidence. After the last stage, the rollout is complete. */
export async function advanceRollout(by: AuditContext, serial: number, from: number): Promise<Rollout> {
  const row = (await findRow(by.db, serial)) ?? noRollout(serial);
  if (row.state !== 'running') {
    throw new ApiFailure('state_conflict', `the rollout of release ${serial} is ${row.state}, and cannot advance`);
  }
  const changed = row.stage === from && (await advance(by, row));
  if (!changed) throw new ApiFailure('state_conflict', 'the rollout has changed meanwhile; look at it again');
  return describe(changed, by.now);
}

/** Sends every device back to stable, even after the rollout is complete. Halting twice changes nothing. */
export async function haltRollout(by: AuditContext, serial: number, reason?: string): Promise<Rollout> {
  const row = (await findRow(by.db, serial)) ?? noRollout(serial);
  const changed = row.state === 'halted' ? row : await halt(by, row, reason?.trim() || 'No reason was given.');
  if (!changed) {
    throw new ApiFailure('state_conflict', `release ${serial} was replaced, or its rollout has just ended; look again`);
  }
  return describe(changed, by.now);
}

/** The scheduled review: it halts a candidate that does worse, and advances one that is ready. */
export async function reviewRollout(db: Database, now: number): Promise<void> {
  const row = await findRow(db);
  if (row?.state !== 'running' || !row.evidence) return;
  const by = { db, now, caller: SERVER_ACTOR };
  const { verdict, finding } = row.evidence;
  if (verdict === 'worse' && finding) await halt(by, row, finding);
  else if (obstacles(row, row.evidence, now).length === 0) await advance(by, row);
}
