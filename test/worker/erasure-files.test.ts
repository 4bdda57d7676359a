// What is erased must be gone from the bytes on disk, and not only from the tables.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { backup, DatabaseSync } from 'node:sqlite';
import { describe, expect, test, vi } from 'vitest';
import { readMigrations } from '../../scripts/migrations.ts';
import { openSqlite } from '../../worker/runtimes/sqlite.ts';
import { freshServer, record, reject, scratchDir, times } from './client.ts';
import { clockedFleet } from './clocked.ts';

const PATIENTLY = { timeout: 30_000 };
const databaseIn = (dir) => join(dir, 'holdgate.db');
const filesHolding = (dir, word) =>
  readdirSync(dir).filter((name) => /\.db(-|$)/.test(name) && readFileSync(join(dir, name)).includes(word));

async function backUp(dir) {
  const source = new DatabaseSync(databaseIn(dir));
  await backup(source, join(dir, 'backup.db'));
  source.close();
}

/** The two people's records alternate, so that they share pages. */
async function fleetWithZoe(runtime, batches) {
  const dir = scratchDir();
  const api = await freshServer(runtime, { dir });
  await api.init();
  const zoe = await api.enrol('red', { owner: 'zoequartz@example.com', hostname: 'zoequartz-mac' });
  const other = await api.enrol();
  for (const size of batches) {
    const note = (n) => record('note', { text: 'zoequartz '.repeat(n % 50 ? 1 : 900), session: `zoequartz${n % 97}` });
    await zoe.push(times(size, note));
    await other.push(times(20, (n) => reject({ evidence: 'colleague', session: `zoe${n}` })));
  }
  expect(filesHolding(dir, 'zoequartz')).not.toEqual([]);
  const erase = async (owner = 'zoequartz@example.com') => (await api.admin('POST', '/erasures', { owner })).body;
  async function runJobs() {
    await api.stop();
    await freshServer(runtime, { dir, port: api.port });
    await expect.poll(async () => (await api.get('/status')).storage.erasing, PATIENTLY).toBe(0);
  }
  return { dir, api, erase, runJobs };
}

describe.each(['node', 'deno'])('%s', (runtime) => {
  test('when an erasure answers that it is complete, no file and no new backup holds the text', async () => {
    const { dir, api, erase } = await fleetWithZoe(runtime, [300, 7, 500, 40, 500]);
    expect(await erase()).toEqual({ devices: 1, complete: true });
    expect(filesHolding(dir, 'zoequartz')).toEqual([]);
    await backUp(dir);
    expect(filesHolding(dir, 'zoequartz')).toEqual([]);
    expect(filesHolding(dir, 'colleague')).toContain('backup.db');
    expect((await api.get('/records?q=colleague&limit=500')).items).toHaveLength(100);

    await api.admin('PUT', '/roster', { owners: ['onlylisted@example.com'] });
    expect(await erase('onlylisted@example.com')).toEqual({ devices: 0, complete: true });
    expect(filesHolding(dir, 'onlylisted')).toEqual([]);
  });
});

test('an erasure of more records than one step takes is cleared from the files by the job', async () => {
  const { dir, erase, runJobs } = await fleetWithZoe('node', Array(11).fill(500));
  expect(await erase()).toEqual({ devices: 1, complete: false });
  await runJobs();
  expect(filesHolding(dir, 'zoequartz')).toEqual([]);
});

test('an erasure is not called complete while a backup keeps the log open', async () => {
  const { dir, erase, runJobs } = await fleetWithZoe('node', [50]);
  const reader = new DatabaseSync(databaseIn(dir));
  reader.exec('begin; select count(*) from records');
  expect(await erase()).toEqual({ devices: 1, complete: false });
  reader.close();
  await runJobs();
  expect(filesHolding(dir, 'zoequartz')).toEqual([]);
});

test('a large database is rewritten by the job, once for several erasures', async () => {
  const fleet = await clockedFleet();
  const scrub = vi.fn(() => true);
  Object.assign(fleet.services, { databaseBytes: async () => 1e9, disk: { capacityBytes: () => 1e12, scrub } });
  for (const { id } of [await fleet.enrol(), await fleet.enrol()]) {
    expect((await fleet.admin('POST', '/erasures', { device: id })).body).toEqual({ devices: 1, complete: false });
  }
  await fleet.tick();
  await fleet.tick();
  expect([scrub.mock.calls.length, (await fleet.get('/status')).storage.erasing]).toEqual([1, 0]);
});

test('text that 0.1.0 erased and left in the file goes at the upgrade', async () => {
  const dir = scratchDir();
  const old = openSqlite(databaseIn(dir), readMigrations().slice(0, 1));
  old.exec(`pragma secure_delete = off;
    insert into roster values ('zoequartz', '${'zoequartz '.repeat(200_000)}'), ('al', 'al');
    delete from roster where key = 'zoequartz';
    insert into audit_log values (1, ${Date.now()}, 'root', 'root', 'data.erase', null, '{}')`);
  old.close();
  expect(filesHolding(dir, 'zoequartz')).not.toEqual([]);
  const api = await freshServer('node', { dir });
  await expect.poll(() => filesHolding(dir, 'zoequartz'), PATIENTLY).toEqual([]);
  expect((await api.get('/roster')).owners).toBe(1);
});
