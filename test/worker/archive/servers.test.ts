// The archive on each real server, read back with the statements in docs/archive.md.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import { folderBucket } from '../../../worker/runtimes/folder.ts';
import { r2Bucket } from '../../../worker/runtimes/r2.ts';
import { RUNTIMES } from '../../support/servers.ts';
import { record, reject, scratchDir, times } from '../client.ts';
import { scheduledServer } from '../scheduled.ts';
import { exportAll, idsOf } from './archived-fleet.ts';

const [VIEW, QUERY] = [...readFileSync('docs/archive.md', 'utf8').matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => sql);

async function folderOf({ dir, r2 }) {
  if (!r2) return join(dir, 'holdgate.db.archive');
  const [bucket, folder] = [r2Bucket(await r2()), scratchDir()];
  for (const key of (await bucket.list('')).keys) await folderBucket(folder).put(key, await bucket.get(key));
  return folder;
}

async function askDuckDb(server, query) {
  const options = { file_search_path: await folderOf(server), autoinstall_known_extensions: 'false' };
  const instance = await DuckDBInstance.create(':memory:', options);
  try {
    const connection = await instance.connect();
    await connection.run(VIEW);
    return (await connection.runAndReadAll(query)).getRowsJson();
  } finally {
    instance.closeSync();
  }
}

test.each(RUNTIMES)('on %s, a full database loses nothing, and DuckDB reads the archive', async (runtime) => {
  const api = await scheduledServer(runtime, { HOLDGATE_MAX_DATABASE_MB: '1' });
  await api.init();
  const [al, zoe] = [
    await api.enrol('red', { owner: 'al@example.com' }),
    await api.enrol('red', { owner: 'zoe@x.org' }),
  ];
  const long = 'x'.repeat(9000);
  const ofAl = [
    reject({ evidence: 'é "quoted"\n\ud83d', count: 12 }),
    record('future', { owner: 7, count: 'many', deep: [{ a: null }] }),
    ...times(150, () => record('note', { text: long })),
  ];
  const ofZoe = times(3, () => reject({ evidence: 'touch a' }));
  await zoe.push(ofZoe);
  for (const at of [0, 80]) await al.push(ofAl.slice(at, at + 80));
  /** The first run on Node and Deno starts once the server listens, and a stop waits for it. */
  async function runUntil(isDone) {
    for (let run = 0; run < 6 && !isDone(await api.get('/status')); run++) await api.runJobs();
    expect(isDone(await api.get('/status'))).toBe(true);
  }
  await runUntil(({ storage }) => storage.bytes <= 1e6);
  expect((await api.get('/records?kind=reject')).items).toEqual([]);
  expect(idsOf(await exportAll(api))).toEqual(idsOf([...ofZoe, ...ofAl]));
  expect(await api.get('/status')).toMatchObject({ storage: { deleted_early: 0 }, archive: { error: null } });
  expect(await askDuckDb(api, QUERY)).toEqual([
    ['al@example.com', 'frozen-migrations', '12', 'é "quoted"\n\ufffd'],
    ['zoe@x.org', 'frozen-migrations', '3', 'touch a'],
  ]);

  await api.admin('POST', '/erasures', { owner: 'zoe@x.org' });
  await runUntil(({ storage }) => storage.erasing === 0);
  expect((await askDuckDb(api, 'SELECT id FROM records ORDER BY seq')).flat()).toEqual(idsOf(ofAl));
});
