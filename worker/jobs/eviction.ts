import { sql } from 'drizzle-orm';
import { DAY_MS } from '../../schema/time.ts';
import { moveOutArchived, willMakeRoom } from '../archive/making-room.ts';
import type { Scope } from '../auth.ts';
import type { Statement } from '../store/database.ts';
import { raiseEvent } from '../store/events.ts';
import {
  countEvictions,
  deleteFromHeaviest,
  deleteRepeats,
  type RecordCounts,
  weighDevices,
} from '../store/evictions.ts';
import { deleteHistory } from '../store/retention.ts';
import { isD1Full, rememberFullSize, sizeLimit, withRoomToSpare } from '../store/size-limit.ts';
import { events } from '../store/tables.ts';
import type { Job } from './job.ts';

const STEPS_PER_RUN = 2;
const ROWS_PER_STEP = 3000;
/** A step aims below the limit, so that each device's records need not be counted again every minute. */
const TARGET_SHARE_OF_LIMIT = 0.98;
/** While the archive catches up, the database may use some of the room that its limit leaves spare. */
const MOST_OVERSHOOT = 1.05;

function warnOfSize(scope: Scope, limit: number): Statement {
  const { now, settings, disk } = scope;
  const type = 'storage.full';
  const moreRoom = disk ? 'Free some of its disk' : "Move to Cloudflare's paid plan if it is not on it";
  const text = `The database is at its limit of ${Math.round(limit / 1e6)} MB, so records are being deleted before the end of their ${settings.retentionDays}-day retention. ${settings.maxBytes ? 'Raise HOLDGATE_MAX_DATABASE_MB' : moreRoom}, or lower HOLDGATE_RETENTION_DAYS.`;
  const firstToday = sql`not exists (select 1 from ${events} where type = ${type} and at > ${now - DAY_MS})`;
  return raiseEvent(scope, { type, text }, firstToday);
}

/** Repeats go first, and then the oldest records of the heaviest devices. Gives what each device lost. */
async function makeRoom({ db, databaseBytes }: Scope, startBytes: number, limit: number): Promise<RecordCounts> {
  const { held, total } = await weighDevices(db);
  if (total === 0) {
    await db.batch(deleteHistory(db));
    return new Map([['', 0]]);
  }
  const lost: RecordCounts = new Map();
  function note(deleted: string[]): number {
    for (const device of deleted) {
      held.set(device, (held.get(device) ?? 0) - 1);
      lost.set(device, (lost.get(device) ?? 0) + 1);
    }
    return deleted.length;
  }
  for (let step = 0; step < STEPS_PER_RUN; step++) {
    const bytes = step === 0 ? startBytes : await databaseBytes();
    if (bytes <= limit) break;
    const rows = Math.min(ROWS_PER_STEP, Math.ceil(((bytes - TARGET_SHARE_OF_LIMIT * limit) / startBytes) * total));
    const repeats = note(await deleteRepeats(db, held, rows));
    if (repeats < rows) note(await deleteFromHeaviest(db, held, rows - repeats));
  }
  return lost;
}

/** Keeps the database under its size limit. */
export const eviction: Job = {
  name: 'eviction',
  async run(scope) {
    const { db, now, bucket, settings } = scope;
    const [bytes, knownLimit] = [await scope.databaseBytes(), await sizeLimit(scope)];
    const foundFull = bytes <= knownLimit && (await isD1Full(scope, bytes));
    const limit = foundFull ? withRoomToSpare(bytes) : knownLimit;
    // A full database takes no new row until some have been deleted.
    const moved = bucket ? await moveOutArchived(scope, bytes, limit) : 0;
    if (bytes <= limit) return;
    const canWait = bucket && !foundFull && (settings.maxBytes || bytes < MOST_OVERSHOOT * limit);
    if (moved === 0 && !(canWait && (await willMakeRoom(scope)))) {
      const lost = await makeRoom(scope, bytes, limit);
      await db.batch([countEvictions(db, lost, now), warnOfSize(scope, limit)]);
    }
    if (foundFull) await rememberFullSize(scope, bytes);
  },
};
