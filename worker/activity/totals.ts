import { and, gt, not } from 'drizzle-orm';
import type { ActivityTotal, ActivityTotalsQuery } from '../../schema/activity-search.ts';
import { timestamp } from '../../schema/common.ts';
import { type Database, eqIfGiven, type Page, toPage } from '../store/database.ts';
import { activityIndex } from '../store/tables.ts';
import { IS_ERASED } from './listing.ts';

export async function listTotals(db: Database, query: ActivityTotalsQuery): Promise<Page<ActivityTotal>> {
  const { id, device, day, listed, stored, calls } = activityIndex;
  const rows = await db
    .select({ id, device, day, listed, stored, calls })
    .from(activityIndex)
    .where(and(eqIfGiven(device, query.device), gt(id, query.cursor ?? 0), not(IS_ERASED)))
    .orderBy(id)
    .limit(query.limit + 1);
  const toTotal = (row: (typeof rows)[number]): ActivityTotal => ({
    device: row.device,
    date: timestamp(row.day).slice(0, 10),
    batches: row.stored,
    calls: row.calls,
    unfinished: row.listed - row.stored,
  });
  return toPage(rows, query.limit, toTotal, (row) => String(row.id));
}
