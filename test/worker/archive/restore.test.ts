// The database and the bucket are backed up, lost and restored apart from each other.
import { cpSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { lte, sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { runJobs } from '../../../worker/jobs/index.ts';
import { folderBucket } from '../../../worker/runtimes/folder.ts';
import { toDatabase } from '../../../worker/runtimes/sqlite.ts';
import { records } from '../../../worker/store/tables.ts';
import { failureOf, scratchDir } from '../client.ts';
import { HOUR } from '../clocked.ts';
import { archivedFleet, DAY, exportAll, idsOf, notes, silenceErrors } from './archived-fleet.ts';

const errorOf = async (fleet) => (await fleet.get('/status')).archive.error;
const sorted = (some) => idsOf(some).sort();

/** Zoe and Al send two records each on each of three days, and the first day's have left the database. */
async function threeDays() {
  const fleet = await archivedFleet();
  const [zoe, al] = [await fleet.enrol(), await fleet.enrol()];
  for (let day = 0; day < 3; day++) {
    for (const device of [zoe, al]) await device.push(notes(2));
    await fleet.settle(DAY, 2);
  }
  const sent = await exportAll(fleet);
  await fleet.db.delete(records).where(lte(records.seq, 4));
  return { fleet, zoe, al, sent };
}

test('after the database is restored, the bucket has each record once, and erasure and retention reach all', async () => {
  const fleet = await archivedFleet();
  const al = await fleet.enrol();
  const [early, late, ofZoe, afterwards] = [notes(2), notes(2), notes(2), notes(2)];
  await al.push(early);
  const backup = join(scratchDir(), 'backup.db');
  await fleet.db.run(sql`vacuum into ${backup}`);
  await al.push(late);
  await (await fleet.enrol('red', { owner: 'Zoe@example.com' })).push(ofZoe);
  await fleet.settle(DAY, 2);

  fleet.services.db = toDatabase(new DatabaseSync(backup));
  await al.push(afterwards);
  writeFileSync(join(fleet.folder, 'records/README.txt'), "Not Holdgate's.");
  await fleet.settle(DAY);
  rmSync(join(fleet.folder, 'records/README.txt'));
  expect(sorted(await fleet.archived())).toEqual(sorted([...early, ...late, ...ofZoe, ...afterwards]));
  expect(idsOf(await exportAll(fleet))).toEqual(idsOf([...early, ...afterwards]));

  const erased = await fleet.admin('POST', '/erasures', { owner: 'zoe@example.com' });
  expect(erased.body).toEqual({ devices: 1, complete: false });
  await fleet.settle();
  expect(sorted(await fleet.archived())).toEqual(sorted([...early, ...late, ...afterwards]));
  await fleet.settle(90 * DAY);
  expect(await fleet.archived()).toEqual([]);
});

test('a lost bucket is written again as far as the database goes, and its backup undoes no erasure', async () => {
  const { fleet, zoe, al, sent } = await threeDays();
  const backup = join(scratchDir(), 'backup');
  renameSync(fleet.folder, backup);
  await fleet.settle(HOUR);
  expect(idsOf(await fleet.archived())).toEqual(idsOf(sent.slice(4)));
  expect(await errorOf(fleet)).toMatch(/^the bucket lacks records\/date=\S+\.gz\. .*forget-missing/);
  expect(failureOf(await fleet.admin('GET', '/export'))).toBe('409 state_conflict');

  await fleet.admin('POST', '/erasures', { device: zoe.id });
  await fleet.settle();
  expect((await fleet.get('/status')).storage.erasing).toBe(0);
  cpSync(backup, fleet.folder, { recursive: true, force: false });
  const kept = idsOf(sent.filter(({ device }) => device === al.id));
  expect(idsOf(await exportAll(fleet))).toEqual(kept);
  await fleet.settle(HOUR);
  expect([idsOf(await fleet.archived()), await errorOf(fleet)]).toEqual([kept, null]);
});

test('activity that a restored index does not know expires on time', async () => {
  const fleet = await archivedFleet({ HOLDGATE_RETENTION_DAYS: '2' });
  const key = `activity/date=${timestamp(fleet.clock.now).slice(0, 10)}/device=a/b.jsonl.gz`;
  await fleet.bucket.put(key, new Uint8Array(1));
  await fleet.settle(2 * DAY, 1);
  expect((await fleet.bucket.list('activity/')).keys).toEqual([key]);
  await fleet.settle(DAY, 1);
  expect((await fleet.bucket.list('activity/')).keys).toEqual([]);
});

test('a bucket of several pages has nothing missing but what is', async () => {
  const { fleet, sent } = await threeDays();
  fleet.services.bucket = { ...fleet.bucket, list: (prefix, page) => fleet.bucket.list(prefix, { ...page, limit: 1 }) };
  await fleet.db.delete(records);
  await fleet.settle(HOUR);
  expect(await errorOf(fleet)).toBe(null);
  const { keys } = await fleet.bucket.list('records/');
  await fleet.bucket.delete([keys[0], keys[2]]);
  await fleet.settle(HOUR);
  expect(await errorOf(fleet)).toContain(`${keys[0]} and 1 more`);

  await fleet.admin('DELETE', '/archive/missing');
  expect([idsOf(await exportAll(fleet)), await errorOf(fleet)]).toEqual([idsOf(sent.slice(4, 8)), null]);
});

test('an export names a damaged object, which can be deleted and given up at once', async () => {
  const { fleet, sent } = await threeDays();
  const [key] = (await fleet.bucket.list('records/')).keys;
  const refusal = async () => (await fleet.admin('GET', '/export')).body.error.message;
  truncateSync(join(fleet.folder, key), 30);
  expect(await refusal()).toContain(`${key} is damaged`);
  rmSync(join(fleet.folder, key));
  expect(await refusal()).toContain(`lacks ${key}`);
  await fleet.admin('DELETE', '/archive/missing');
  expect(idsOf(await exportAll(fleet))).toEqual(idsOf(sent.slice(4)));
});

test('an archive can be given up, and the fleet then works as one that never had any', async () => {
  const { fleet, zoe } = await threeDays();
  fleet.services.bucket = undefined;
  await fleet.admin('POST', '/erasures', { device: zoe.id });
  expect(await errorOf(fleet)).toContain('no longer has its bucket');
  await fleet.admin('DELETE', '/archive/missing');
  await fleet.tick();
  const status = await fleet.get('/status');
  expect([status.archive, status.storage.erasing, (await exportAll(fleet)).length]).toEqual([undefined, 0, 4]);
});

test("a fleet leaves another's bucket alone, and says why", async () => {
  silenceErrors();
  const { fleet, sent } = await threeDays();
  writeFileSync(join(fleet.folder, 'fleet.txt'), `${'0'.repeat(32)}\r\n`);
  fleet.clock.now += 100 * DAY;
  expect(await runJobs(fleet.services)).toEqual(['archive']);
  expect(await errorOf(fleet)).toContain('belongs to another fleet');
  expect(idsOf(await fleet.archived())).toEqual(idsOf(sent));
});

test('a folder on a disk that is nearly full takes no new object, but an erasure goes on', async () => {
  silenceErrors();
  const { fleet, zoe, al } = await threeDays();
  fleet.services.bucket = folderBucket(fleet.folder, 1e18);
  await al.push(notes(1));
  await fleet.admin('POST', '/erasures', { device: zoe.id });
  fleet.clock.now += DAY;
  for (let run = 0; run < 3; run++) expect(await runJobs(fleet.services)).toEqual(['archive']);
  expect(await fleet.archived()).toHaveLength(6);
  expect(await errorOf(fleet)).toMatch(/has under \d+ MB free/);
  expect(await exportAll(fleet)).toHaveLength(7);
});
