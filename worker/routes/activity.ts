import { ACTIVITY_PATH, ActivityBatch, ActivityReceipt, MAX_ACTIVITY_BYTES, NO_BUCKET } from '../../schema/activity.ts';
import { ActivityTotal, ActivityTotalsQuery, CallsQuery, StoredCall } from '../../schema/activity-search.ts';
import { pageOf } from '../../schema/api.ts';
import { receiveBatch } from '../activity/receive.ts';
import { listTotals, searchCalls } from '../activity/search.ts';
import { ApiFailure } from '../errors.ts';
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
    ({ db, bucket = noBucket(), now, caller, body }) => receiveBatch({ db, bucket, now, device: caller }, body),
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
      path: '/activity/totals',
      summary: 'Count the batches and calls that arrived from each device each day',
      access: 'viewer',
      query: ActivityTotalsQuery,
      response: pageOf(ActivityTotal),
    },
    ({ db, query }) => listTotals(db, query),
  ),
];
