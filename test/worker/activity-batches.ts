// Batches of activity for tests, and a fleet in this process that has a bucket.
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/d1';
import { onTestFinished } from 'vitest';
import { randomHex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { getCalls } from '../../worker/activity/rows.ts';
import { folderBucket } from '../../worker/runtimes/folder.ts';
import { r2Bucket } from '../../worker/runtimes/r2.ts';
import { startMiniflare } from '../support/servers.ts';
import { scratchDir } from './client.ts';
import { clockedFleet } from './clocked.ts';

let seq = 0;

export const toolCall = (at, fields = {}) => ({
  ...{ ts: timestamp(at), seq: ++seq, session: 's1', agent: 'claude-code', actor: 'lead' },
  ...{ repo: 'github.com/example/shop', tool: 'Bash', verdict: 'allowed', ...fields },
});

export const batchOf = (...entries) => ({ id: randomHex(16), format: 1, entries });

export const send = (device, batch) => device.call('POST', '/device/activity', batch);

/** `stores` is `folder`, with SQLite, or `r2`, with D1. The clock starts at noon, UTC. */
export async function activityFleet(stores = 'folder', settings = {}) {
  const fleet = await clockedFleet('sqlite', settings);
  const folder = join(scratchDir(), 'archive');
  fleet.services.bucket = folderBucket(folder);
  fleet.clock.now = Date.parse('2026-03-10T12:00:00Z');
  if (stores === 'r2') {
    const { d1, r2, stop } = await startMiniflare(scratchDir());
    onTestFinished(stop);
    Object.assign(fleet.services, { db: drizzle(d1), bucket: r2Bucket(await r2()) });
    await fleet.init();
  }
  const { db, bucket } = fleet.services;
  const keys = async () => (await bucket.list('activity/')).keys;
  return {
    ...{ ...fleet, db, bucket, folder, keys },
    inBucket: async () => (await Promise.all((await keys()).map((key) => getCalls(bucket, key)))).flat(),
    search: async (filters = {}) => (await fleet.everyPage(`/activity?${new URLSearchParams(filters)}`)).flat(),
    totals: async () => (await fleet.everyPage('/activity/totals?limit=2')).flat(),
  };
}
