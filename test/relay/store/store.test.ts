import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Store } from '../../../relay/store/store.ts';

function open() {
  const folder = mkdtempSync(join(tmpdir(), 'holdgate-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'relay.db');
  return { path, store: new Store(path, 100) };
}

const note = (id) => ({ id, format: 1, ts: '2026-01-01T00:00:00.000Z', kind: 'note', text: id });
const commit = (callId, more) => ({ callId, at: 0, agent: 'a', session: 's', answer: '{}', records: [], ...more });
const increment = [{ key: 'n', update: (n = 0) => n + 1 }];

test('a call id commits once, and its first answer stands', () => {
  const { store } = open();
  store.commit(commit('c', { answer: 'first', updates: increment }));
  expect(store.commit(commit('c', { answer: 'second', updates: increment }))).toMatchObject({
    answer: 'first',
    first: false,
  });
  expect([store.recall('s', 'n'), store.recall('another', 'n')]).toEqual([1, undefined]);
});

test('a commit that fails leaves nothing', () => {
  const { store } = open();
  const updates = [{ key: 'n', update: () => 1n }];
  expect(() => store.commit(commit('c', { records: [{ record: note('a'), upload: true }], updates }))).toThrow(
    'BigInt',
  );
  expect(store.records.pendingCount()).toBe(0);
  expect(store.commit(commit('c')).first).toBe(true);
});

test('counts are sealed once, by hour and release', () => {
  const { records } = open().store;
  for (const [at, result] of [
    [1, 'allowed'],
    [2, 'allowed'],
    [3, 'refused'],
    [3_600_001, 'errors'],
  ]) {
    records.count({ serial: 4, variant: 'stable', result }, at);
  }
  records.sealCounts();
  records.sealCounts();
  expect(records.pending(9).map(({ json }) => JSON.parse(json))).toMatchObject([
    { ts: '1970-01-01T00:00:00.000Z', serial: 4, allowed: 2, refused: 1, errors: 0 },
    { ts: '1970-01-01T01:00:00.000Z', errors: 1 },
  ]);
});

test("past the outbox's cap, counts go first, then the oldest, and each is counted as lost", () => {
  const { records, facts } = open().store;
  for (const id of ['a', 'b', 'c']) records.add(note(id), true);
  records.count({ result: 'allowed' }, 0);
  records.sealCounts();
  records.prune({ outbox: 2, log: 0 });
  expect([records.pending(9).map(({ id }) => id), facts.get('lost')]).toEqual([['b', 'c'], 2]);
});

test('history keeps neither secrets nor file contents, and is bounded', () => {
  const { history } = open().store;
  const input = { file_path: 'a', content: 'my file', password: 'hunter2' };
  for (const at of [1, 2, 3]) {
    history.add(
      {
        agent: 'a',
        cwd: '/',
        actor: {},
        call: { tool: 'Write', input, actions: [{ kind: 'write', path: 'a', content: 'my file' }] },
      },
      at,
    );
  }
  history.prune(2, 0);
  expect(history.since(0)).toHaveLength(2);
  expect(JSON.stringify(history.since(0))).not.toMatch(/my file|hunter2/);
});

test('a database from a newer version is refused', () => {
  const { store, path } = open();
  store.db.run('PRAGMA user_version = 999');
  expect(() => new Store(path, 100)).toThrow('newer Holdgate');
});

test("an op's failure is redacted before it is cut, whoever reports it", () => {
  const { store } = open();
  store.noteFailure('op', `${'x'.repeat(280)} ghp_${'a1B2'.repeat(9)}`);
  expect(store.facts.get('op_failures').op.last).toBe(`${'x'.repeat(280)} [redacted]`);
});
