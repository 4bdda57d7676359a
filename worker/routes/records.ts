import { Batch, BatchReceipt, MAX_BATCH_BYTES, pageOf, RecordsQuery, StoredRecord } from '../../schema/api.ts';
import { EXPORT_TYPES, ExportQuery, formatRecords } from '../../schema/export.ts';
import { exportWithArchive } from '../archive/export.ts';
import { checkBatch } from '../intake.ts';
import { ingest } from '../store/ingest.ts';
import { withHostNames } from '../store/lookups.ts';
import { listRecords } from '../store/records.ts';
import { exportAnswer } from './export-answer.ts';
import { route } from './route.ts';

export const recordRoutes = [
  route(
    {
      method: 'POST',
      path: '/device/records',
      summary: 'Upload a batch of records',
      access: 'device',
      body: Batch,
      maxBodyBytes: MAX_BATCH_BYTES,
      response: BatchReceipt,
    },
    async ({ db, now, caller: device, body }) => {
      const { records, refused } = checkBatch(body.records, now);
      const stored = await ingest(db, device, records, now);
      return { stored, duplicates: body.records.length - refused.length - stored, refused };
    },
  ),

  route(
    {
      method: 'GET',
      path: '/records',
      summary: 'List records',
      access: 'viewer',
      query: RecordsQuery,
      response: pageOf(StoredRecord),
    },
    ({ db, query }) => listRecords(db, query),
  ),

  route(
    {
      method: 'GET',
      path: '/export',
      summary: 'Export records in arrival order, as JSON Lines or CSV',
      access: 'viewer',
      query: ExportQuery,
      textTypes: Object.values(EXPORT_TYPES),
    },
    async (call) => {
      const { db, query, http } = call;
      const { items, ...place } = await exportWithArchive(call, query);
      const text = formatRecords(await withHostNames(db, items), query.format, { first: query.cursor === undefined });
      return exportAnswer(http, query.format, text, place);
    },
  ),
];
