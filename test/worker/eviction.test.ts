import { statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, test } from 'vitest';
import { timestamp } from '../../schema/common.ts';
import { readMigrations } from '../../scripts/migrations.ts';
import { bytesInUse, toDatabase } from '../../worker/runtimes/sqlite.ts';
import { records } from '../../worker/store/tables.ts';
import { signedIn } from '../support/visitor.ts';
import { freshServer, record, reject, times } from './client.ts';
import { clockedFleet, HOUR } from './clocked.ts';

const DAY = 24 * HOUR;
const at = (second) => timestamp(Date.parse('2025-03-01T00:00Z') + 1000 * second);
const notes = (count) => times(count, (n) => record('note', { text: `note ${n}`, ts: at(n) }));
const storageOf = async (fleet) => (await fleet.get('/status')).storage;
const keptOf = async (fleet, { id }) => (await fleet.everyPage(`/records?order=arrival&limit=500&device=${id}`)).flat();

/** The limit is 1,000 records, which a run brings down to 980. */
async function smallFleet(database) {
  const fleet = await clockedFleet(database, { HOLDGATE_MAX_DATABASE_MB: '1' });
  fleet.services.databaseBytes = async () => 1000 * (await fleet.db.$count(records));
  await fleet.publish(await fleet.nextRelease());
  return fleet;
}

describe.each(['sqlite', 'd1'])('%s', (database) => {
  test("a looping device loses its repeats, and neither its own notes nor its colleagues'", async () => {
    const fleet = await smallFleet(database);
    const [colleague, looping] = [await fleet.enrol('red'), await fleet.enrol('blue', { hostname: 'loopy' })];
    await colleague.push(notes(100));
    await looping.push([...notes(10), reject({ evidence: 'once', ts: at(10) })]);
    const loop = times(1500, (n) => reject({ ts: at(100 + n) }));
    for (const first of [0, 500, 1000]) await looping.push(loop.slice(first, first + 500));
    const visitor = await signedIn(fleet);
    expect((await visitor.get('/')).text).not.toContain('deleted early');

    await fleet.tick();
    expect(await keptOf(fleet, colleague)).toHaveLength(100);
    const kept = await keptOf(fleet, looping);
    expect(kept.slice(0, 11).map(({ text, evidence }) => text ?? evidence)).toEqual([
      ...times(10, (n) => `note ${n}`),
      'once',
    ]);
    expect(kept.slice(11).map(({ id }) => id)).toEqual(loop.slice(631).map(({ id }) => id));
    expect((await visitor.get('/')).text).toContain('631 records deleted early, loopy losing the most');
    expect((await visitor.get('/')).all(/<a [^>]*>(.*?)<\/a>/gs).join()).not.toContain('deleted early');
    expect((await visitor.get('/?team=red')).text).not.toContain('deleted early');
    expect(await storageOf(fleet)).toMatchObject({ deleted_early: 631 });
    await fleet.tick(9 * DAY);
    expect(await storageOf(fleet)).toMatchObject({ deleted_early: 0 });
  });

  test('without repeats, the heaviest devices lose their oldest until they are level', async () => {
    const fleet = await smallFleet(database);
    const held = [];
    for (const count of [80, 500, 400, 300]) {
      const [device, sent] = [await fleet.enrol(), notes(count)];
      await device.push(sent);
      held.push({ device, sent });
    }
    await fleet.tick();
    for (const { device, sent } of held) expect(await keptOf(fleet, device)).toMatchObject(sent.slice(-300));
  });
});

test('by default, a database with room deletes nothing for its size', async () => {
  const fleet = await clockedFleet();
  await (await fleet.enrol()).push(notes(10));
  for (const bytes of [420e6, 499e6, 8e9]) {
    fleet.services.databaseBytes = async () => bytes;
    await fleet.tick();
  }
  expect(await storageOf(fleet)).toMatchObject({ max_bytes: 9e9, deleted_early: 0 });

  fleet.services.databaseBytes = async () => 20e9;
  fleet.services.disk = { capacityBytes: () => 100e9 };
  await fleet.tick();
  expect(await storageOf(fleet)).toMatchObject({ max_bytes: 99e9, deleted_early: 0 });
  fleet.services.disk = { capacityBytes: () => 20.5e9 };
  await fleet.tick();
  expect((await storageOf(fleet)).deleted_early).toBeGreaterThan(0);
});

test('on Node, the limit follows the disk, and on a Deno that may not measure it, it is 9 GB', async () => {
  expect(await storageOf(await freshServer('deno'))).toMatchObject({ max_bytes: 9e9 });
  const api = await freshServer('node');
  const { bavail, bsize } = statfsSync(tmpdir());
  const share = (await storageOf(api)).max_bytes / (bavail * bsize);
  expect([share > 0.8, share < 1.1]).toEqual([true, true]);
});

test('a D1 that refuses to grow is kept below that size, for a month', async () => {
  // A real SQLite with a last page stands in for the free plan, and reports its size as if that were near 500 MB.
  const sqlite = new DatabaseSync(':memory:');
  for (const { sql } of readMigrations()) sqlite.exec(sql);
  const fleet = await clockedFleet();
  Object.assign(fleet.services, { db: toDatabase(sqlite), databaseBytes: async () => 200 * bytesInUse(sqlite) });
  sqlite.exec(`pragma max_page_count = ${Math.floor(2.6e6 / 4096)}`);
  await fleet.init();
  const device = await fleet.enrol();
  const upload = () => device.push(times(50, (n) => record('note', { text: `${n}`.repeat(400) })));
  while ((await storageOf(fleet)).bytes < 480e6) await upload();

  const full = (await storageOf(fleet)).bytes;
  await fleet.tick();
  const { bytes, max_bytes, deleted_early } = await storageOf(fleet);
  expect([max_bytes, bytes <= max_bytes, deleted_early > 0]).toEqual([Math.floor(0.9 * full), true, true]);
  await fleet.tick(31 * DAY);
  expect(await storageOf(fleet)).toMatchObject({ max_bytes: 9e9 });
});
