import { sql } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import type { ArchiveStatus } from '../../schema/upkeep.ts';
import type { Scope } from '../auth.ts';
import { archiveState } from '../store/tables.ts';
import { KINDS } from './kinds.ts';

const NO_BUCKET = 'the server no longer has its bucket, so export, retention and erasure cannot reach it';

/** Undefined for a fleet that has no archive. */
export async function readArchiveStatus({ db, bucket, settings }: Scope): Promise<ArchiveStatus | undefined> {
  const eachOldest = KINDS.map(({ oldest }) => oldest);
  const { oldest = null, error = null } =
    (await db
      .select({
        oldest: sql<number | null>`(select min(value) from json_each(json_array(${sql.join(eachOldest, sql`, `)})))`,
        error: sql<string | null>`(select error from ${archiveState})`,
      })
      .from(sql`(select 1)`)
      .get()) ?? {};
  if (!bucket && oldest === null) return undefined;
  return {
    retention_days: settings.archiveDays,
    oldest_at: oldest === null ? null : timestamp(oldest),
    error: bucket ? error : NO_BUCKET,
  };
}
