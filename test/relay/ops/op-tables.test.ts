import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Conflict } from '../../../relay/base/errors.ts';
import { OPS } from '../../../relay/ops/index.ts';
import { AnnouncedRelease } from '../../../relay/ops/session-context/tables.ts';
import { OpTables } from '../../../relay/store/op-tables.ts';
import { repairIfDamaged } from '../../../relay/store/repair.ts';
import { Ops } from '../../../schema/ops.ts';
import { useOps } from '../../support/ops.ts';

const FOLDER = join(import.meta.dirname, '../../../relay/ops');
const FIRST = 'CREATE TABLE visits (at INTEGER NOT NULL)';
const SECOND = "ALTER TABLE visits ADD COLUMN place TEXT DEFAULT 'home'";

/** The tables of an op that the store has never heard of, as a release with these steps has them. */
const visitsWith = (...steps) =>
  class extends OpTables {
    static migrations = { name: 'visits', steps };
    add = (at) => this.db.run('INSERT INTO visits (at) VALUES (?)', at);
    all = () => this.db.all('SELECT * FROM visits');
    prune({ before }) {
      this.db.run('DELETE FROM visits WHERE at < ?', before);
    }
  };

test.for(OPS)('$name is one folder, and lists every class of its tables', async ({ name, tables = [] }) => {
  const folder = join(FOLDER, name.replaceAll('_', '-'));
  const files = readdirSync(folder).filter((file) => file.endsWith('tables.ts'));
  const exported = (await Promise.all(files.map((file) => import(join(folder, file))))).flatMap(Object.values);
  expect(new Set(exported.filter((one) => one.prototype instanceof OpTables))).toEqual(new Set(tables));
});

test('the folders, the registry and the policy schema name the same ops', () => {
  const folders = readdirSync(FOLDER).filter((name) => !name.endsWith('.ts'));
  const names = OPS.map(({ name }) => name).sort();
  expect(folders.map((name) => name.replaceAll('-', '_')).sort()).toEqual(names);
  expect(Object.keys(Ops.entries).sort()).toEqual(names);
});

test('an op brings a table, a later migration and its pruning', async () => {
  const [Old, New] = [visitsWith(FIRST), visitsWith(FIRST, SECOND)];
  const op = { name: 'mail', tables: [Old], record: ({ write, now }) => write((store) => store.tables(Old).add(now)) };
  const box = useOps({ mail: {} }, { registry: [op] });
  await box.prompt('hello');
  box.store.close();
  const store = box.store.get();
  store.tables(New).add(0);
  store.prune(box.clock.now, [New]);
  expect(store.tables(New).all()).toEqual([{ at: box.clock.now, place: 'home' }]);
  expect(() => store.tables(Old)).toThrow('newer Holdgate');
});

test('a migration that fails or is rolled back leaves nothing, and runs again', () => {
  const store = useOps().store.get();
  expect(() => store.tables(visitsWith(FIRST, 'NONSENSE'))).toThrow('syntax error');
  const Visits = visitsWith(FIRST);
  const conflicting = () => {
    store.tables(Visits).add(1);
    store.tables(Visits).add(2);
    throw new Conflict('another event came first');
  };
  expect(() => store.transaction(conflicting)).toThrow(Conflict);
  expect(store.tables(Visits).all()).toEqual([]);
});

test("a repair keeps an op's own tables", () => {
  const { home, store } = useOps();
  const Visits = visitsWith(FIRST, SECOND);
  store.get().tables(Visits).add(7);
  store.get().db.run("INSERT INTO facts VALUES ('pull', '{')");
  expect(repairIfDamaged(home, store, [Visits])).toContain('was damaged');
  expect(store.get().tables(Visits).all()).toEqual([{ at: 7, place: 'home' }]);
});

test.for([
  ['"3 stable"', '{"rules":[]}', '3 stable', { rules: [] }],
  ['null', 'null', undefined, undefined],
])('a release that an older database announced as %s is carried over', ([release, policy, ...expected]) => {
  const store = useOps().store.get();
  store.db.run("INSERT INTO facts VALUES ('announced_release', ?), ('announced_policy', ?)", release, policy);
  const announced = store.tables(AnnouncedRelease);
  expect([announced.release(), announced.policy()]).toEqual(expected);
});
