import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Store } from '../../../relay/store/store.ts';
import { useOps } from '../../support/ops.ts';

const HOUR = 3_600_000;

function open(copy = '', path = join(useOps().root, 'repeats.db')) {
  const store = new Store(path, 100, copy);
  onTestFinished(() => store.close());
  const add = (body, { at = 0, upload = true } = {}) =>
    store.records.add({ id: randomUUID(), format: 1, ts: new Date(at).toISOString(), ...body }, upload);
  const reject = (times, more = {}, options = {}) =>
    store.db.transaction(() => {
      for (let n = 0; n < times; n++) add({ kind: 'reject', session: 's', evidence: 'a', ...more }, options);
    });
  const all = (kind) => store.records.list({ kind, limit: 1e6 }).map(({ record }) => record);
  const sendable = () => store.records.pending(1e6).map(({ json }) => JSON.parse(json));
  return { store, path, add, reject, all, sendable };
}

const total = (records) => records.reduce((sum, { count = 1 }) => sum + count, 0);

test('21,000 rejects that are alike become eleven records, and the notes stay', () => {
  const { store, add, reject, all } = open();
  add({ kind: 'note', text: 'mine' }, { upload: false });
  reject(21_000, {}, { upload: false });
  store.prune(0, []);
  expect([all('reject').length, total(all('reject')), all('note').length]).toEqual([11, 21_000, 1]);
});

test('a count goes up only once it is sealed, and never changes after that', () => {
  const { store, reject, sendable } = open();
  reject(12, {}, { at: 1000 });
  reject(3, {}, { at: 2000 });
  expect(sendable()).toHaveLength(10);
  store.records.sealCounts(0);
  const sealed = sendable();
  expect(sealed.at(-1)).toMatchObject({
    count: 5,
    first_ts: '1970-01-01T00:00:01.000Z',
    ts: '1970-01-01T00:00:02.000Z',
  });
  reject(4);
  expect(sendable()).toEqual(sealed);
  store.records.sealCounts();
  expect([new Set(sendable().map(({ id }) => id)).size, total(sendable())]).toEqual([12, 19]);
});

test('another session, command, hour or destination is counted apart, and the latest stays last', () => {
  const { reject, all } = open();
  reject(12);
  reject(1, { session: 't' });
  reject(1, { evidence: 'b' });
  reject(1, {}, { at: HOUR });
  reject(1, {}, { upload: false });
  reject(1);
  expect(
    all('reject')
      .slice(10)
      .map(({ count }) => count),
  ).toEqual([undefined, undefined, undefined, undefined, 3]);
});

test('a copy restored from a backup adds nothing to a count that may have gone up', () => {
  const { reject, path } = open('original');
  reject(12);
  const restored = open('restored', path);
  restored.reject(12);
  expect(restored.all('reject').flatMap(({ count }) => count ?? [])).toEqual([2, 2]);
});

test.for([true, false])('rejects that differ push out no note or journal entry (upload: %s)', (upload) => {
  const { store, add, reject, all } = open();
  for (const kind of ['note', 'journal']) add({ kind, text: 'mine' }, { upload });
  for (let n = 0; n < 9; n++) reject(1, { evidence: String(n) }, { upload });
  store.records.prune({ outbox: 5, log: 3 });
  expect(['note', 'journal', 'reject'].map((kind) => all(kind).length)).toEqual([1, 1, 3]);
});

test('a count that is dropped or refused is lost in full', () => {
  const { store, reject } = open();
  reject(50);
  store.records.prune({ outbox: 0, log: 0 });
  reject(7);
  store.records.sealCounts();
  store.records.settle([], store.records.pending(9));
  expect(store.facts.get('lost')).toBe(57);
});
