import { and, count, eq, lt, type SQL, sql } from 'drizzle-orm';
import type { Release } from '../../schema/release.ts';
import { describeStage, type Readiness, type RolloutPlan } from '../../schema/rollout.ts';
import { approversAmong } from '../../schema/signers.ts';
import { teamKey } from '../../schema/team.ts';
import { ApiFailure } from '../errors.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import { countInTeams, countRecentDevices, sum, widen } from './cohorts.ts';
import { type Database, PREVIOUS_CHANGED, type Statement } from './database.ts';
import { appendRelease, currentSerial, type Verified } from './releases.ts';
import { devices, rollouts } from './tables.ts';
import { noteTeams } from './teams.ts';

const DEFAULT_MIN_DEVICES = 10;

/** Starts the rollout if the statement before it changed a row. It comes in a list, since awaiting it would run it. */
async function startRollout(
  { db, now, caller }: AuditContext,
  serial: number,
  asked: RolloutPlan,
): Promise<Statement[]> {
  const sizes = await countRecentDevices(db, now);
  for (const stage of asked.stages) {
    if ('team' in stage && countInTeams(sizes, [teamKey(stage.team)]) === 0) {
      throw new ApiFailure('bad_request', `no device of team ${stage.team} was seen this week; check the team's name`);
    }
  }
  // In a small fleet, half of the devices stay on the stable policy for comparison.
  const byDefault = Math.max(1, Math.min(DEFAULT_MIN_DEVICES, Math.floor(sum(sizes.values()) / 2)));
  const plan = { ...asked, min_devices: asked.min_devices ?? byDefault };
  const [first = { percent: 100 }] = plan.stages;
  const { cut, teams, stageDevices } = await widen(db, { serial, cut: 0, teams: [] }, first, plan.min_devices, now);
  const start = db.insert(rollouts).select(
    sql`select ${serial}, 'running', ${JSON.stringify(plan)}, 0, ${cut}, ${JSON.stringify(teams)}, ${stageDevices},
               ${now}, ${now}, ${caller.name}, null, null, null
        where ${PREVIOUS_CHANGED}`,
  );
  return [start];
}

/** Goes in the batch of anything that stores a release. */
export const endReplacedRollout = ({ db, now }: AuditContext): Statement =>
  db
    .update(rollouts)
    .set({ state: 'replaced', endedAt: now })
    .where(and(eq(rollouts.state, 'running'), lt(rollouts.serial, currentSerial)));

export function requirePlanFor(release: Release, plan: RolloutPlan | undefined): void {
  if (!release.candidate === !plan) return;
  throw new ApiFailure('bad_request', 'rollout: Expected with a release that has a candidate, and with no other');
}

/** Stores a verified release, starts its rollout and ends the one before: all or none. False if it lost a race. */
export async function publishRelease(
  by: AuditContext,
  verified: Verified,
  plan: RolloutPlan | undefined,
  alongside: Statement[] = [],
): Promise<boolean> {
  const { db, now } = by;
  const { release } = verified;
  const { serial } = release;
  requirePlanFor(release, plan);
  const { signers } = verified.from;
  const approvers = signers && (await approversAmong(signers.signers, verified.envelope, signers));
  const signed_by = approvers?.map(({ name }) => name);
  const { revert, finish, provenance } = release;
  const detail = { rollout: plan?.stages.map(describeStage), revert, finish, provenance, signed_by };
  const [appended] = await db.batch([
    appendRelease(db, verified, now),
    auditEntry(by, { action: 'release.publish', target: serial, detail }),
    ...(plan ? await startRollout(by, serial, plan) : []),
    ...noteTeams(db, release, verified.envelope),
    endReplacedRollout(by),
    ...alongside,
  ]);
  return appended.length > 0;
}

export async function readReadiness(db: Database, level: number): Promise<Readiness> {
  const reported = sql`${devices.health} ->> 'level'`;
  const those = (condition: SQL): SQL<number> => sql`count(*) filter (where ${condition})`;
  const counts = await db
    .select({ devices: count(), too_old: those(sql`${reported} < ${level}`), unknown: those(sql`${reported} is null`) })
    .from(devices)
    .where(eq(devices.state, 'active'))
    .get();
  return counts ?? { devices: 0, too_old: 0, unknown: 0 };
}
