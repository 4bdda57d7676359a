import type { StoredRecord } from '../../schema/api.ts';
import type { ExportedRecord } from '../../schema/export.ts';
import type { Database } from './database.ts';
import { namesOfDevices } from './lookups.ts';

/** The name comes last, so that a record cannot pass for another host's. */
export async function withHostNames(db: Database, found: StoredRecord[]): Promise<ExportedRecord[]> {
  const ids = found.map(({ device }) => device);
  const names = await namesOfDevices(db, ids);
  return found.map((record) => ({ ...record, hostname: names.get(record.device)?.hostname ?? null }));
}
