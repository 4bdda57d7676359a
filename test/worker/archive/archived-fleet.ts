import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { CURSOR_HEADER, MORE_HEADER } from '../../../schema/export.ts';
import { DAY_MS, startOfDay } from '../../../schema/time.ts';
import { getRecords } from '../../../worker/archive/record-rows.ts';
import { folderBucket } from '../../../worker/runtimes/folder.ts';
import { records } from '../../../worker/store/tables.ts';
import { record, scratchDir, times } from '../client.ts';
import { clockedFleet, HOUR, MINUTE } from '../clocked.ts';

export const DAY = DAY_MS;

export const idsOf = (some) => some.map(({ id }) => id);

export const notes = (count, fields = {}) => times(count, () => record('note', { text: 'A note.', ...fields }));

export function silenceErrors() {
  const spy = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
}

/** Every row of every object, as a program that reads the bucket finds them. */
async function rowsIn(bucket) {
  const rows = [];
  for (const key of (await bucket.list('records/')).keys) rows.push(...(await getRecords(bucket, key)));
  return rows;
}

export async function exportAll(api, query = '') {
  const found = [];
  for (let cursor = '0', more = true; more; ) {
    const { status, text, headers } = await api.admin('GET', `/export?cursor=${cursor}&${query}`);
    expect(status, text).toBe(200);
    found.push(...text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : [])));
    [cursor, more] = [headers.get(CURSOR_HEADER), headers.get(MORE_HEADER) === 'true'];
  }
  return found;
}

/** A fleet with a folder for its bucket, whose clock starts just after ten. Each record takes 1 kB of its database. */
export async function archivedFleet(settings = {}, database = 'sqlite') {
  const fleet = await clockedFleet(database, settings);
  const folder = join(scratchDir(), 'archive');
  const bucket = folderBucket(folder);
  fleet.clock.now = startOfDay(fleet.clock.now) + DAY + 10 * HOUR + MINUTE;
  Object.assign(fleet.services, { bucket, databaseBytes: async () => 1000 * (await fleet.db.$count(records)) });
  return {
    ...{ ...fleet, bucket, folder },
    /** Lets time pass, and then runs the jobs for some minutes. */
    async settle(ms = 0, minutes = 6) {
      fleet.clock.now += ms;
      for (let minute = 0; minute < minutes; minute++) await fleet.tick();
    },
    archived: () => rowsIn(bucket),
    inDatabase: () => fleet.db.select().from(records).orderBy(records.seq),
  };
}
