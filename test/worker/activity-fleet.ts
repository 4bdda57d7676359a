// A fleet in this process that has a bucket, with ways to read its activity back.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/d1';
import { expect, onTestFinished } from 'vitest';
import { CURSOR_HEADER, MORE_HEADER } from '../../schema/export.ts';
import { UPLOAD_GRACE_MS } from '../../worker/activity/objects.ts';
import { getCalls } from '../../worker/activity/rows.ts';
import { folderBucket } from '../../worker/runtimes/folder.ts';
import { r2Bucket } from '../../worker/runtimes/r2.ts';
import { activityIndex } from '../../worker/store/tables.ts';
import { meteredD1 } from '../support/metered-d1.ts';
import { startMiniflare } from '../support/servers.ts';
import { scratchDir } from './client.ts';
import { clockedFleet } from './clocked.ts';

/** `stores` is `folder`, with SQLite, or `r2`, with D1. The clock starts at noon, UTC. */
export async function activityFleet(stores = 'folder', settings = {}) {
  const fleet = await clockedFleet('sqlite', settings);
  const folder = join(scratchDir(), 'archive');
  fleet.services.bucket = folderBucket(folder);
  fleet.clock.now = Date.parse('2026-03-10T12:00:00Z');
  const cost = { queries: 0, read: 0, written: 0, opened: 0 };
  const meter = ({ rows_read = 0, rows_written = 0 }) =>
    Object.assign(cost, {
      queries: cost.queries + 1,
      read: cost.read + rows_read,
      written: cost.written + rows_written,
    });
  if (stores === 'r2') {
    const { d1, r2, stop } = await startMiniflare(scratchDir());
    onTestFinished(stop);
    Object.assign(fleet.services, { db: drizzle(meteredD1(d1, meter)), bucket: r2Bucket(await r2()) });
    await fleet.init();
  }
  const { db } = fleet.services;
  const { get, ...rest } = fleet.services.bucket;
  const bucket = { ...rest, get: (key) => ++cost.opened && get(key) };
  fleet.services.bucket = bucket;
  const keys = async () => (await bucket.list('activity/')).keys;
  return {
    ...{ ...fleet, db, bucket, folder, keys },
    /** Queries and rows are counted in D1 alone. */
    async costOf(work) {
      Object.assign(cost, { queries: 0, read: 0, written: 0, opened: 0 });
      return { result: await work(), ...cost };
    },
    inBucket: async () => (await Promise.all((await keys()).map((key) => getCalls(bucket, key)))).flat(),
    search: async (filters = {}) => (await fleet.everyPage(`/activity?${new URLSearchParams(filters)}`)).flat(),
    /** Uploads are timed by the database's clock, which a test cannot move. */
    letUploadsEnd: () => db.update(activityIndex).set({ claimedAt: sql`claimed_at - ${UPLOAD_GRACE_MS + 1}` }),
    async exported({ cursor = '', ...filters } = {}, betweenParts = async () => {}) {
      // A batch of this very millisecond is left for the next export.
      await sleep(2);
      let text = '';
      for (let more = true; more; await betweenParts()) {
        const part = await fleet.admin('GET', `/activity/export?${new URLSearchParams({ ...filters, cursor })}`);
        expect(part.status, part.text).toBe(200);
        text += part.text;
        [cursor, more] = [part.headers.get(CURSOR_HEADER), part.headers.get(MORE_HEADER) === 'true'];
      }
      return { text, cursor, calls: text.match(/^\{.*/gm)?.map((line) => JSON.parse(line)) ?? [] };
    },
    totals: async () => (await fleet.everyPage('/activity/totals?limit=2')).flat(),
  };
}
