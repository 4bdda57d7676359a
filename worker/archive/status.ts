import { sql } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import type { ArchiveStatus } from '../../schema/upkeep.ts';
import type { Scope } from '../auth.ts';
import { archiveObjects, archiveState } from '../store/tables.ts';
import { KINDS } from './kinds.ts';
import { IS_MISSING } from './record-index.ts';

export const RESTORE_OR_FORGET = 'Put it back, or give it up with `holdgate fleet forget-missing`';

const NO_BUCKET = `the server no longer has its bucket, so export, retention and erasure cannot reach it. ${RESTORE_OR_FORGET}`;

const describeLoss = (key: string, objects: number): string =>
  `the bucket lacks ${key}${objects > 1 ? ` and ${objects - 1} more` : ''}. ${RESTORE_OR_FORGET}`;

/** Undefined for a fleet that has no archive. */
export async function readArchiveStatus({ db, bucket, settings }: Scope): Promise<ArchiveStatus | undefined> {
  const eachOldest = KINDS.map(({ oldest }) => oldest);
  const found = await db
    .select({
      oldest: sql<number | null>`(select min(value) from json_each(json_array(${sql.join(eachOldest, sql`, `)})))`,
      error: sql<string | null>`(select error from ${archiveState})`,
      missing: sql<number>`count(*)`,
      firstMissing: sql<string | null>`min(+key)`,
    })
    .from(archiveObjects)
    .where(IS_MISSING)
    .get();
  if (!found || (!bucket && found.oldest === null && found.missing === 0)) return undefined;
  const { oldest, error, missing, firstMissing } = found;
  return {
    retention_days: settings.archiveDays,
    oldest_at: oldest === null ? null : timestamp(oldest),
    error: bucket ? (error ?? (firstMissing && describeLoss(firstMissing, missing))) : NO_BUCKET,
  };
}
