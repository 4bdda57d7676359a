import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { StoreMaintenance } from '../../../relay/daemon/store-maintenance.ts';
import { homeAt } from '../../../relay/host/home.ts';
import { OP_TABLES } from '../../../relay/ops/index.ts';
import { Tasks } from '../../../relay/ops/task-guard/tables.ts';
import { outboxState } from '../../../relay/store/outbox-state.ts';
import { repairIfDamaged } from '../../../relay/store/repair.ts';
import { StoreHandle } from '../../../relay/store/store-handle.ts';
import { scratchDir } from '../../worker/client.ts';

const PAGE = 4096;
const TS = '2026-01-01T00:00:00.000Z';

/** 300 records wait, among as many that stay here. */
function filled(damage: (file: Buffer, rootOf: (name: string) => number) => Buffer) {
  const home = homeAt(scratchDir());
  const handle = new StoreHandle(home, 100);
  onTestFinished(() => handle.close());
  const { db, records, facts } = handle.get();
  const tasks = handle.get().tables(Tasks);
  db.transaction(() => {
    for (let n = 0; n < 300; n++) {
      records.add({ id: `l${n}`, format: 1, ts: TS, kind: 'note', text: 'private' }, false);
      records.add({ id: `n${n}`, format: 1, ts: TS, kind: 'note', text: `note ${n};` }, true);
    }
    facts.set('last_event', { agent: TS });
    facts.set('lost', 0);
    tasks.add({ project: 'p', session: 's', now: 0 }, 'Keep me', 'command');
  });
  const roots = db.all('SELECT name, rootpage FROM sqlite_schema');
  handle.close();
  const rootOf = (wanted) => (roots.find(({ name }) => name === wanted).rootpage - 1) * PAGE;
  writeFileSync(home.database, damage(readFileSync(home.database), rootOf));
  return { home, handle };
}

const swap = (from: string, to: string) => (file: Buffer) =>
  Buffer.from(file.toString('latin1').replaceAll(from, to + from.slice(to.length)), 'latin1');
const wipePage = (file: Buffer, offset: number) => {
  const start = offset - (offset % PAGE);
  return file.fill(0xff, start, start + PAGE);
};

function repaired({ home, handle }) {
  expect(repairIfDamaged(home, handle, OP_TABLES)).toContain('was damaged');
  expect(repairIfDamaged(home, handle, OP_TABLES)).toBeUndefined();
  expect(readdirSync(home.root).filter((name) => name.includes('.new'))).toEqual([]);
  expect(JSON.stringify(handle.get().records.pending(999))).not.toContain('private');
  return outboxState(home, handle.get());
}

const HARMLESS = {
  'a bad write version': (file) => file.fill(9, 18, 19),
  'user_version zeroed': (file) => file.fill(0, 60, 64),
  'user_version lowered': (file) => file.fill(1, 63, 64),
  "a bad byte in a fact's JSON": swap('{"agent"', 'X'),
  "a bad byte in a fact's value": swap('{"agent":"2026', '{"agent":"X'),
  "a bad byte in a column's name": swap('refused INTEGER', 'X'),
  "a bad byte in a task's column": swap('title TEXT', 'X'),
  "the outbox's index wiped": (file, rootOf) => wipePage(file, rootOf('outbox')),
};

test.for(Object.keys(HARMLESS))('with %s, everything is saved', (name) => {
  const damaged = filled(HARMLESS[name]);
  expect(repaired(damaged)).toEqual({ pending: 300, lost: 0 });
  expect(damaged.handle.get().tables(Tasks).list('p')).toMatchObject([{ title: 'Keep me' }]);
});

const COUNTABLE = {
  "a bad byte in a record's delivery": [299, swap('pendingn100{', 'X')],
  "a bad byte in a record's JSON": [299, swap('"text":"note 100;', 'X')],
  'a page of records wiped': [280, (file) => wipePage(file, file.indexOf('note 100;'))],
  'the last page cut off': [280, (file) => file.subarray(0, -PAGE)],
  "the records' root wiped": [0, (file, rootOf) => wipePage(file, rootOf('records'))],
};

test.for(Object.keys(COUNTABLE))('with %s, each record is saved or counted', (name) => {
  const [leastSaved, damage] = COUNTABLE[name];
  const { pending, ...loss } = repaired(filled(damage));
  expect(pending).toBeGreaterThanOrEqual(leastSaved);
  expect(loss).toEqual({ lost: 300 - pending });
});

const UNCOUNTABLE = {
  'the first 16 bytes zeroed': [0, (file) => file.fill(0, 0, 16)],
  'the whole header zeroed': [0, (file) => file.fill(0, 0, 100)],
  'the first page wiped': [0, (file) => wipePage(file, 0)],
  'a bad schema format': [0, (file) => file.fill(9, 47, 48)],
  "a bad byte in the outbox's definition": [0, swap('CREATE TABLE records', 'X')],
  'the file emptied': [0, (file) => file.subarray(0, 0)],
  'another file in its place': [0, () => Buffer.from('not a database'.repeat(500))],
  'the count of earlier losses damaged': [300, swap('lost0', 'lostX')],
  'the index and a page of records wiped': [
    80,
    (file, rootOf) => wipePage(wipePage(file, rootOf('outbox')), file.indexOf('note 100;')),
  ],
};

test.for(Object.keys(UNCOUNTABLE))('with %s, no number is made up', (name) => {
  const [leastSaved, damage] = UNCOUNTABLE[name];
  const { pending, ...loss } = repaired(filled(damage));
  expect(pending).toBeGreaterThanOrEqual(leastSaved);
  expect(loss).toEqual({ lost: 0, lost_unknown: true });
});

test('the damaged file is kept as it was', () => {
  const damaged = filled((file) => file.fill(0, 0, 16));
  const before = readFileSync(damaged.home.database);
  repaired(damaged);
  expect(readFileSync(`${damaged.home.database}.damaged`).equals(before)).toBe(true);
});

test('losses that 0.1.0 counted in the home and in the database outlast a repair', () => {
  const damaged = filled((file, rootOf) => wipePage(swap('lost0', 'lost2')(file), rootOf('outbox')));
  renameSync(`${damaged.home.unwritten}/0`, `${damaged.home.unwritten}/5`);
  expect(repaired(damaged)).toEqual({ pending: 300, lost: 7 });
});

test('a deleted database is a loss, and a first use is not', () => {
  const used = filled((file) => file);
  rmSync(used.home.database);
  expect(repaired(used)).toEqual({ pending: 0, lost: 0, lost_unknown: true });
  for (const path of [used.home.database, used.home.unwritten]) rmSync(path, { recursive: true });
  expect(repairIfDamaged(used.home, used.handle, OP_TABLES)).toBeUndefined();
});

test('a database of a newer version is left alone', () => {
  const { home, handle } = filled((file) => file.fill(99, 63, 64));
  expect(() => repairIfDamaged(home, handle, OP_TABLES)).toThrow('newer Holdgate');
  expect(readdirSync(home.root)).not.toContain('relay.db.damaged');
});

test('the relay finds damage that troubles no hook', async () => {
  const { home, handle } = filled(HARMLESS["a bad byte in a fact's value"]);
  const log = vi.fn();
  new StoreMaintenance(home, handle, log).prune();
  await expect.poll(() => log).toHaveBeenCalledWith(expect.stringContaining('300 saved, 0 lost'));
});
