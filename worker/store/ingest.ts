import { sql } from 'drizzle-orm';
import type { CheckedRecord } from '../intake.ts';
import type { Database } from './database.ts';
import { isUnseen } from './record-identity.ts';
import { LAST_RECORD_NUMBER } from './record-numbers.ts';
import { queueReports } from './reports.ts';
import { tallyRollout } from './rollout-tallies.ts';
import { rollUp } from './rollups.ts';
import { type DeviceRow, records } from './tables.ts';

/** D1 takes strings of up to 2 MB, and a character is at most three bytes. */
const MAX_PARAMETER_LENGTH = 650_000;

/** D1 allows 100 parameters a statement, so rows travel as JSON arrays: one, unless the batch is very large. */
function packRows(incoming: CheckedRecord[]): string[] {
  const packs: string[] = [];
  let pack = '';
  for (const { id, kind, at, rule, session, json } of incoming) {
    const row = JSON.stringify([id, kind, at, rule, session, json]);
    if (pack.length + row.length > MAX_PARAMETER_LENGTH) {
      packs.push(pack);
      pack = '';
    }
    pack += pack ? `,${row}` : row;
  }
  return [...packs, pack].map((rows) => `[${rows}]`);
}

/** Stores and rolls up the records in one transaction, and gives how many were new. Their ids must differ. */
export async function ingest(db: Database, device: DeviceRow, incoming: CheckedRecord[], now: number): Promise<number> {
  if (incoming.length === 0) return 0;
  const rollUps = [
    ...rollUp(db, device, incoming),
    ...tallyRollout(db, device, incoming),
    ...queueReports(db, device, incoming, now),
  ] as const;
  const inserts = packRows(incoming).map((rows) =>
    db
      .insert(records)
      .select(
        sql`select ${LAST_RECORD_NUMBER} + row_number() over (order by key), ${device.id}, ${device.team}, ${now},
                   value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5
            from json_each(${rows}) where ${isUnseen(sql`value ->> 0`, device.id, incoming)}`,
      )
      .returning({ seq: records.seq }),
  );
  const results = await db.batch([...rollUps, ...inserts]);
  return results.slice(rollUps.length).flat().length;
}
