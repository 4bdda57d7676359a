// Tells a live list whether to fetch itself again. It reads only the records that arrived since the last answer.
import * as v from 'valibot';
import { queryOf, RECORD_FILTERS } from '../../../schema/api.ts';
import { lastArrival } from '../../store/lookups.ts';
import { exportRecords } from '../../store/records.ts';
import { changing } from '../links.ts';
import { page } from '../page.ts';

const Arrival = v.pipe(v.string(), v.regex(/^\d{1,15}$/, 'Expected a place in arrival order'), v.transform(Number));

export const liveCheck = page(
  { path: '/live-check', access: 'viewer', query: queryOf({ ...RECORD_FILTERS, after: Arrival }) },
  async ({ db, http, url, query: { after, ...filters } }) => {
    const last = await lastArrival(db);
    const news = last > after ? await exportRecords(db, { ...filters, cursor: after, limit: 1 }) : undefined;
    return http.json({ changed: Boolean(news?.items.length || news?.more), next: changing(url, { after: last }) });
  },
);
