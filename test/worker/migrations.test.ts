// What migrations make of rows that the recorded fixtures do not hold.
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { readMigrations } from '../../scripts/migrations.ts';
import { HOUR } from './clocked.ts';

test("stored totals are split into the fleet's hits and users' own, and learn in which team a rule fired", () => {
  const [first, ...later] = readMigrations();
  const sqlite = new DatabaseSync(':memory:');
  sqlite.exec(first.sql);
  const [day, hour] = [24 * HOUR, 30 * HOUR];
  const add = sqlite.prepare(`insert into records (device, team, received_at, id, kind, at, rule, body)
    values ('d', 'red', 0, hex(randomblob(8)), 'reject', ${hour + 5}, ?, ?)`);
  for (const [rule, fields] of [
    ['shared', { layer: 'fleet' }],
    ['shared', {}],
    ['shared', { layer: 'user' }],
    ['mine', { layer: 'user', suppressed: true }],
  ]) {
    add.run(rule, JSON.stringify({ op: 'rules', rule, ...fields }));
  }
  const tables = Object.entries({ hourly_rules: hour, daily_rules: day });
  for (const [table, start] of tables) {
    sqlite.exec(`insert into ${table} (hour, team, op, rule, enforced, suppressed)
      values (${start}, 'red', 'rules', 'shared', 3, 0), (${start}, 'red', 'rules', 'mine', 0, 1)`);
  }
  sqlite.exec(`insert into rules_fired values ('shared', ${hour}), ('mine', ${hour}), ('ancient', 0)`);

  for (const { sql } of later) sqlite.exec(sql);

  const rows = (query) => sqlite.prepare(query).all().map(Object.values);
  for (const [table, start] of tables) {
    expect(rows(`select hour, rule, layer, enforced, suppressed from ${table} order by rule, layer`)).toEqual([
      [start, 'mine', 'user', 0, 1],
      [start, 'shared', 'fleet', 2, 0],
      [start, 'shared', 'user', 1, 0],
    ]);
  }
  expect(rows('select rule, team, hour from rules_fired order by rule')).toEqual([
    ['ancient', '', 0],
    ['shared', 'red', hour],
  ]);
});

test('records go on from the highest number that was ever given, though its record is gone', () => {
  const [first, ...later] = readMigrations();
  const sqlite = new DatabaseSync(':memory:');
  sqlite.exec(first.sql);
  sqlite.exec("insert into records values (7, 'd', null, 0, 'r', 'note', 0, null, null, '{}'); delete from records");
  for (const { sql } of later) sqlite.exec(sql);
  expect(sqlite.prepare('select last_deleted from record_numbers').all()).toEqual([{ last_deleted: 7 }]);
});
