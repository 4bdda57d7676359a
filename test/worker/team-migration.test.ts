// Teams and reports that 0.1.0 stored, through the migration that folds team names and starts the queue.
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { teamKey } from '../../schema/team.ts';
import { readMigrations } from '../../scripts/migrations.ts';
import { startMiniflare } from '../support/servers.ts';
import { scratchDir } from './client.ts';

const NAMES = ['Web', 'web', 'ÉQUIPE', 'İstanbul', 'ΟΔΟΣ', 'οδος', 'Платформа'];
const payload = JSON.stringify({ stable: { teams: { Web: {}, ÉQUIPE: {} } } });
const report = JSON.stringify({ op: 'rules', reject: 'x', evidence: 'ls', reason: 'Harmless.' });
const ROWS = [
  `insert into releases values (1, 1, 0, 's', '${payload}')`,
  `insert into mail values (1, 'm', 'team:Web', 0, 's', 'p')`,
  `insert into records values (1, 'd0', 'Web', 5, 'r1', 'report', 5, 'no-ls', null, '${report}')`,
  ...NAMES.flatMap((name, n) => [
    `insert into devices values ('d${n}', 't${n}', 'i', 'h', 'u', null, '${name}', 'active', 0, 0, null, 'u')`,
    `insert into hourly_activity values (0, '${name}', 1, 2, 0, 0, 0, 0)`,
    `insert into hourly_rules values (0, '${name}', 'rules', 'r', 3, 0, 0, 0, 0)`,
  ]),
];
const [first, ...later] = readMigrations();

const MIGRATED = {
  async sqlite() {
    const sqlite = new DatabaseSync(':memory:');
    for (const statement of [first.sql, ...ROWS, ...later.map(({ sql }) => sql)]) sqlite.exec(statement);
    return async (query) => sqlite.prepare(query).all().map(Object.values);
  },
  async d1() {
    const applied = [
      'create table d1_migrations (id integer primary key, name text unique)',
      `insert into d1_migrations (name) values ('${first.name}')`,
    ];
    const restore = [...first.sql.split('--> statement-breakpoint'), ...applied, ...ROWS];
    const { d1, stop } = await startMiniflare(scratchDir(), 0, {}, { restore });
    onTestFinished(stop);
    return (query) => d1.prepare(query).raw();
  },
};

test.for(Object.keys(MIGRATED))('on %s, the spellings of a team become one, and reports are queued', async (kind) => {
  const rows = await MIGRATED[kind]();
  expect((await rows('select team from devices order by id')).flat()).toEqual(NAMES.map(teamKey));
  expect(await rows('select count(*), total(allowed), max(allowed) from hourly_activity')).toEqual([[5, 14, 4]]);
  expect(await rows("select team, enforced from hourly_rules where lower(team) = 'web'")).toEqual([['web', 6]]);
  expect(await rows('select key, serial from policy_teams order by key')).toEqual([
    ['web', 1],
    ['équipe', 1],
  ]);
  expect(await rows('select audience, team from mail, records')).toEqual([['team:web', 'web']]);
  expect(await rows('select id, record, rule, reason, closed_at from reports')).toEqual([
    [expect.stringMatching(/^0{11}5[\da-f]{20}$/), 'r1', 'no-ls', 'Harmless.', null],
  ]);
});
