import { Batch, BatchReceipt, MAX_BATCH_BYTES, pageOf, RecordsQuery, StoredRecord } from '../../schema/api.ts';
import { CURSOR_HEADER, EXPORT_TYPES, ExportQuery, formatRecords, MORE_HEADER } from '../../schema/export.ts';
import { exportWithArchive } from '../archive/export.ts';
import { checkBatch } from '../intake.ts';
import { ingest } from '../store/ingest.ts';
import { withHostNames } from '../store/lookups.ts';
import { listRecords } from '../store/records.ts';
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
      const { items, cursor, more } = await exportWithArchive(call, query);
      return http.body(
        formatRecords(await withHostNames(db, items), query.format, { first: query.cursor === undefined }),
        200,
        {
          'content-type': `${EXPORT_TYPES[query.format]}; charset=utf-8`,
          [CURSOR_HEADER]: String(cursor),
          [MORE_HEADER]: String(more),
        },
      );
    },
  ),
];
