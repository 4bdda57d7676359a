import { ACTIVITY_PATH, ActivityBatch, ActivityReceipt, MAX_ACTIVITY_BYTES, NO_BUCKET } from '../../schema/activity.ts';
import {
  ActivityTotal,
  ActivityTotalsQuery,
  CallsExportQuery,
  CallsQuery,
  StoredCall,
} from '../../schema/activity-search.ts';
import { pageOf } from '../../schema/api.ts';
import { EXPORT_TYPES } from '../../schema/export.ts';
import { exportCalls, formatCalls } from '../activity/export.ts';
import { receiveBatch } from '../activity/receive.ts';
import { searchCalls } from '../activity/search.ts';
import { listTotals } from '../activity/totals.ts';
import { refuseOthersBucket } from '../archive/owner.ts';
import { ApiFailure } from '../errors.ts';
import { exportAnswer } from './export-answer.ts';
import { route } from './route.ts';

function noBucket(): never {
  throw new ApiFailure(NO_BUCKET, 'the server has no bucket, so it keeps no activity; see docs/archive.md');
}

export const activityRoutes = [
  route(
    {
      method: 'POST',
      path: ACTIVITY_PATH,
      summary: 'Upload a batch of tool calls',
      access: 'device',
      body: ActivityBatch,
      maxBodyBytes: MAX_ACTIVITY_BYTES,
      response: ActivityReceipt,
    },
    async ({ db, bucket = noBucket(), now, caller, body }) => {
      await refuseOthersBucket(db);
      return receiveBatch({ db, bucket, now, device: caller }, body);
    },
  ),

  route(
    {
      method: 'GET',
      path: '/activity',
      summary: 'Find tool calls by path, host, repository, team, device, session or time',
      access: 'viewer',
      query: CallsQuery,
      response: pageOf(StoredCall),
    },
    ({ db, bucket = noBucket(), query }) => searchCalls(db, bucket, query),
  ),

  route(
    {
      method: 'GET',
      path: '/activity/export',
      summary: 'Export tool calls, as JSON Lines or CSV',
      access: 'viewer',
      query: CallsExportQuery,
      textTypes: Object.values(EXPORT_TYPES),
    },
    async ({ db, bucket = noBucket(), query, http }) => {
      const { items, ...place } = await exportCalls(db, bucket, query);
      const text = formatCalls(items, query.format, { first: query.cursor === undefined });
      return exportAnswer(http, query.format, text, place);
    },
  ),

  route(
    {
      method: 'GET',
      path: '/activity/totals',
      summary: 'Count the batches and calls that arrived from each device each day',
      access: 'viewer',
      query: ActivityTotalsQuery,
      response: pageOf(ActivityTotal),
    },
    ({ db, query }) => listTotals(db, query),
  ),
];
