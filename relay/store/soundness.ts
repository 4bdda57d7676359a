// What a sound relay.db looks like. SQLite checks its pages, and knows nothing of what they should say.
import * as v from 'valibot';
import { Health } from '../../schema/api.ts';
import { Count, Timestamp } from '../../schema/common.ts';
import { Damage } from '../base/errors.ts';
import { sqliteModule } from '../host/sqlite.ts';
import type { Database } from './database.ts';
import type { FactKey } from './facts.ts';
import { MIGRATIONS } from './migrations.ts';

export type Row = Record<string, string | number | bigint | null | Uint8Array>;

/** By table, the columns that hold JSON. */
const JSON_COLUMNS: Record<string, readonly string[]> = {
  records: ['json'],
  history: ['json'],
  session_state: ['json'],
  facts: ['json'],
  markers: ['json'],
  knowledge_folders: ['json'],
  findings: ['confirmed_by'],
  test_runs: ['suite', 'files', 'result'],
};

const Attempts = v.object({ last_success_at: v.nullable(Timestamp), error: v.nullable(v.string()) });

const FACTS: Record<string, v.GenericSchema> = {
  pull: Attempts,
  push: Attempts,
  batch_size: v.pipe(Count, v.minValue(1)),
  refusal: v.nullable(v.object({ code: v.string(), message: v.string() })),
  lost: Count,
  lost_unknown: v.boolean(),
  pruned_at_size: Count,
  reported: v.nullable(v.object({ at: v.number(), digest: v.string() })),
  announced_release: v.nullable(v.string()),
  announced_policy: v.nullable(v.object({ rules: v.array(v.unknown()), ops: v.object({}) })),
  backtests: v.object({ ids: v.array(v.string()), team: v.nullable(v.string()) }),
  last_event: v.record(v.string(), Timestamp),
  wired_at: v.record(v.string(), Timestamp),
  op_failures: v.record(v.string(), v.object({ count: Count, last: v.string(), last_at: Timestamp })),
  latency: v.nullable(v.unwrap(Health.entries.latency)),
} satisfies Record<FactKey, v.GenericSchema>;

const holds = (schema: v.GenericSchema, json: unknown): boolean =>
  v.safeParse(v.pipe(v.string(), v.parseJson(), schema), json).success;

export function isSoundRow(table: string, row: Row): boolean {
  if (table === 'facts') return holds(FACTS[String(row.key)] ?? v.unknown(), row.json);
  if (table === 'open_counts') return [row.hour, row.allowed, row.refused, row.errors].every((n) => v.is(Count, n));
  return (JSON_COLUMNS[table] ?? []).every((column) => row[column] === null || holds(v.unknown(), row[column]));
}

export const isKnownFact = (key: unknown): boolean => Object.hasOwn(FACTS, String(key));

/** Without what SQLite makes by itself, whose text may change with its version. */
export const DEFINITIONS = `SELECT name, sql FROM sqlite_schema
  WHERE name NOT GLOB 'sqlite_*' AND name NOT GLOB 'findings_text_*' ORDER BY rowid`;

function checkDefinitions(db: Database): void {
  const found = new Map(db.all<Row>(DEFINITIONS).map(({ name, sql }) => [name, sql]));
  const model = new (sqliteModule().DatabaseSync)(':memory:');
  try {
    model.exec(MIGRATIONS.join(';'));
    for (const { name, sql } of model.prepare(DEFINITIONS).all()) {
      if (found.get(String(name)) !== sql) throw new Damage(`the definition of ${name} has changed`);
    }
  } finally {
    model.close();
  }
}

function checkRows(db: Database, table: string): void {
  for (const row of db.each<Row>(`SELECT * FROM ${table}`)) {
    if (!isSoundRow(table, row)) throw new Damage(`a row of ${table} cannot be read`);
  }
}

/** Throws on damage to the little that every sync depends on. */
export function checkBriefly(db: Database): void {
  checkDefinitions(db);
  for (const table of ['facts', 'open_counts']) checkRows(db, table);
}

/** Throws on any damage that can be seen. It reads the whole file. */
export function checkFully(db: Database): void {
  checkBriefly(db);
  const verdict = db.get<{ integrity_check: string }>('PRAGMA integrity_check(1)')?.integrity_check;
  if (verdict !== 'ok') throw new Damage(verdict?.split('\n').at(-1));
  for (const table of Object.keys(JSON_COLUMNS)) checkRows(db, table);
  // A damaged header can forbid writing, and only a write shows that.
  db.transaction(() => db.run('DELETE FROM facts WHERE false'));
}
