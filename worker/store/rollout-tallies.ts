// The evidence of a rollout, gathered as counts arrive, so that judging it reads no record.
import { and, eq, lt, sql } from 'drizzle-orm';
import type { Variant } from '../../schema/record.ts';
import type { Evidence } from '../../schema/rollout.ts';
import { weigh } from '../evidence.ts';
import type { CheckedRecord } from '../intake.ts';
import type { Database, Statement } from './database.ts';
import { deleteUpTo } from './database.ts';
import { isUnseen } from './record-identity.ts';
import { type DeviceRow, type RolloutRow, rollouts, rolloutTallies } from './tables.ts';

/** Devices on each side, so that a review costs the same in any fleet. */
const SAMPLE_SIZE = 500;
const DELETED_AT_ONCE = 500;
/** The random end of a device's id, which its tallies go by. */
export const LOT_LENGTH = 20;

/** Like the roll-ups, it runs before the insert and in its batch, so that a record counts once. */
export function tallyRollout(db: Database, device: DeviceRow, incoming: CheckedRecord[]): Statement[] {
  const counts = incoming.flatMap(({ id, serial, variant, body }) => {
    if (body?.kind !== 'counts' || !serial || !variant) return [];
    const { allowed, refused, errors } = body;
    const calls = allowed + refused + errors;
    return calls > 0 ? [{ id, serial, variant, calls, refused, errors }] : [];
  });
  if (counts.length === 0) return [];
  const tally = db
    .insert(rolloutTallies)
    .select(
      sql`select value ->> 'serial', value ->> 'variant', ${device.id.slice(-LOT_LENGTH)},
                 total(value ->> 'calls'), total(value ->> 'refused'), total(value ->> 'errors')
          from json_each(${JSON.stringify(counts)})
          where exists (select 1 from ${rollouts} where serial = value ->> 'serial' and state = 'running')
            and ${isUnseen(sql`value ->> 'id'`, device.id, counts)}
          group by 1, 2`,
    )
    .onConflictDoUpdate({
      target: [rolloutTallies.serial, rolloutTallies.variant, rolloutTallies.lot],
      set: {
        calls: sql`calls + excluded.calls`,
        refused: sql`refused + excluded.refused`,
        errors: sql`errors + excluded.errors`,
      },
    });
  return [tally];
}

export async function readEvidence(db: Database, { serial, plan }: RolloutRow): Promise<Evidence> {
  const { calls, refused, errors } = rolloutTallies;
  const sample = (variant: Variant) =>
    db
      .select({ calls, refused, errors })
      .from(rolloutTallies)
      .where(and(eq(rolloutTallies.serial, serial), eq(rolloutTallies.variant, variant)))
      .orderBy(rolloutTallies.lot)
      .limit(SAMPLE_SIZE);
  const [stable, candidate] = await db.batch([sample('stable'), sample('candidate')]);
  return weigh({ stable, candidate }, plan.tolerance);
}

/** Deletes some of the tallies of rollouts that have ended. */
export function sweepTallies(db: Database): Statement {
  const firstNeeded = sql`(select serial + (state != 'running') from ${rollouts} order by serial desc limit 1)`;
  return deleteUpTo(db, rolloutTallies, lt(rolloutTallies.serial, firstNeeded), DELETED_AT_ONCE);
}
