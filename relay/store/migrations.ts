import { COORDINATION_TABLES } from './coordination-tables.ts';
import { MARKER_TABLE } from './markers.ts';
import { REPEATS_TABLE } from './repeats.ts';

/** The build writes the number of migrations to this file in dist/, for other copies of the package to read. */
export const FORMAT_FILE = 'store-format.txt';

/** Applied in order; `user_version` counts those done. A released one never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  -- Answers given lately, so that an event handled by both the relay and the fallback counts once.
  CREATE TABLE answers (call_id TEXT PRIMARY KEY, at INTEGER NOT NULL, answer TEXT NOT NULL) WITHOUT ROWID;

  -- The log and the outbox in one: the outbox is the rows that are pending.
  CREATE TABLE records (
    seq INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    delivery TEXT NOT NULL CHECK (delivery IN ('local', 'pending', 'sent', 'refused')),
    id TEXT NOT NULL,
    json TEXT NOT NULL
  );
  CREATE INDEX outbox ON records (seq) WHERE delivery = 'pending';

  -- Tool calls counted and not yet sealed into a record. Serial 0 stands for no release.
  -- The record's id is chosen at once, so that a copy restored from a backup is not counted again.
  -- That id may have gone up already, so only the copy that began a row adds to it.
  CREATE TABLE open_counts (
    hour INTEGER NOT NULL, serial INTEGER NOT NULL, variant TEXT NOT NULL,
    allowed INTEGER NOT NULL, refused INTEGER NOT NULL, errors INTEGER NOT NULL, id TEXT NOT NULL, copy TEXT NOT NULL,
    PRIMARY KEY (hour, serial, variant, copy)
  ) WITHOUT ROWID;

  CREATE TABLE history (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, json TEXT NOT NULL);

  CREATE TABLE session_state (
    session TEXT NOT NULL, key TEXT NOT NULL, at INTEGER NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (session, key)
  ) WITHOUT ROWID;

  CREATE TABLE facts (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
  `,
  COORDINATION_TABLES,
  MARKER_TABLE,
  'CREATE TABLE withheld (fleet TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (fleet, id)) WITHOUT ROWID;',
  REPEATS_TABLE,
  `CREATE TABLE replies (
    seq INTEGER PRIMARY KEY, record TEXT NOT NULL UNIQUE, rule TEXT NOT NULL, closed_at TEXT NOT NULL,
    closed_by TEXT NOT NULL, reply TEXT, announced INTEGER NOT NULL DEFAULT 0
  );`,
  `
  -- What was queued before the device held a release waits for one. Counts name no repository, and so never go up.
  CREATE TABLE unscoped (id TEXT PRIMARY KEY) WITHOUT ROWID;
  INSERT OR IGNORE INTO unscoped SELECT id FROM records
    WHERE delivery = 'pending' AND kind NOT IN ('exception', 'override', 'report')
      AND iif(json_valid(json), json ->> 'serial' IS NULL, 0);
  UPDATE records SET delivery = 'local' WHERE id IN (SELECT id FROM unscoped);
  DELETE FROM unscoped WHERE id IN (SELECT id FROM records WHERE kind = 'counts');
  DELETE FROM open_counts WHERE serial = 0;
  `,
];
