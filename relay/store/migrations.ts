import { REPEATS_TABLE } from './repeats.ts';

/** The build writes the number of migrations to this file in dist/, for other copies of the package to read. */
export const FORMAT_FILE = 'store-format.txt';

/**
 * These run in order, and `user_version` counts how many have run. Never edit a released one.
 * Early ones also create ops' tables. An op now brings its own migrations: see `OpTables`.
 */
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
  // An empty `session` means the user, and an empty `agent` means a session's lead.
  `
  CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, title TEXT NOT NULL, title_key TEXT NOT NULL,
    status TEXT NOT NULL, review_stale INTEGER NOT NULL DEFAULT 0, source TEXT NOT NULL, session TEXT NOT NULL,
    updated_at INTEGER NOT NULL
  );
  CREATE INDEX tasks_by_title ON tasks (project, title_key);
  CREATE TABLE active_tasks (
    project TEXT NOT NULL, session TEXT NOT NULL, task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    PRIMARY KEY (project, session)
  ) WITHOUT ROWID;
  -- Where a task stands in an agent's own list or a plan, and the status that it last had there.
  CREATE TABLE task_refs (
    project TEXT NOT NULL, list TEXT NOT NULL, ref TEXT NOT NULL,
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE, status TEXT NOT NULL,
    PRIMARY KEY (project, list, ref)
  ) WITHOUT ROWID;
  CREATE INDEX refs_by_task ON task_refs (task);
  CREATE TABLE gotchas (task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE, text TEXT NOT NULL, UNIQUE (task, text));

  CREATE TABLE reservations (
    path TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
    purpose TEXT NOT NULL, expires_at INTEGER NOT NULL, basis TEXT NOT NULL,
    PRIMARY KEY (path, session, agent)
  ) WITHOUT ROWID;

  CREATE TABLE mail (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, rank TEXT NOT NULL, sender TEXT NOT NULL, recipient TEXT,
    project TEXT, text TEXT NOT NULL, sent_at INTEGER NOT NULL, expires_at INTEGER NOT NULL,
    withdrawn INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX live_mail ON mail (expires_at);
  CREATE TABLE mail_receipts (
    message TEXT NOT NULL REFERENCES mail (id) ON DELETE CASCADE, session TEXT NOT NULL, agent TEXT NOT NULL,
    PRIMARY KEY (message, session, agent)
  ) WITHOUT ROWID;
  CREATE TABLE mailboxes (session TEXT PRIMARY KEY, project TEXT NOT NULL, seen_at INTEGER NOT NULL) WITHOUT ROWID;

  -- Holdgate's own commands and tools that a hook saw coming, so that they can tell who runs them.
  CREATE TABLE expected_calls (call TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, at INTEGER NOT NULL);

  CREATE TABLE findings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, digest TEXT NOT NULL, source TEXT NOT NULL,
    session TEXT NOT NULL, text TEXT NOT NULL, strength REAL NOT NULL, confirmed_by TEXT NOT NULL,
    confirmed_at INTEGER NOT NULL, UNIQUE (project, digest)
  );
  CREATE VIRTUAL TABLE findings_text USING fts5(text, content = findings, content_rowid = id, tokenize = 'porter unicode61');
  CREATE TRIGGER finding_added AFTER INSERT ON findings BEGIN
    INSERT INTO findings_text (rowid, text) VALUES (new.id, new.text);
  END;
  CREATE TRIGGER finding_removed AFTER DELETE ON findings BEGIN
    INSERT INTO findings_text (findings_text, rowid, text) VALUES ('delete', old.id, old.text);
  END;
  -- A folder's packs, parsed, so that no tool call reads them.
  CREATE TABLE knowledge_folders (folder TEXT PRIMARY KEY, stamp TEXT NOT NULL, at INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE TABLE knowledge_shown (
    session TEXT NOT NULL, agent TEXT NOT NULL, item TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (session, agent, item)
  ) WITHOUT ROWID;

  -- One row for each test command in each worktree. Every change raises its generation and clears its result.
  CREATE TABLE test_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT NOT NULL, suite TEXT NOT NULL, generation INTEGER NOT NULL,
    changed_at INTEGER NOT NULL, files TEXT NOT NULL, runner TEXT, runner_seen_at INTEGER, result TEXT,
    UNIQUE (root, suite)
  );
  CREATE TABLE test_watchers (
    session TEXT NOT NULL, agent TEXT NOT NULL, run INTEGER NOT NULL REFERENCES test_runs ON DELETE CASCADE,
    waiting INTEGER NOT NULL, saw_failure INTEGER NOT NULL,
    PRIMARY KEY (session, agent, run)
  ) WITHOUT ROWID;

  CREATE TABLE plans (
    path TEXT PRIMARY KEY, project TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, hash TEXT, text TEXT
  );
`,
  `
  CREATE TABLE markers (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL, session TEXT, json TEXT NOT NULL
  );
`,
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
  'CREATE TABLE op_versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID;',
  `CREATE TABLE deliveries (
    call_id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, content TEXT NOT NULL, route TEXT NOT NULL,
    judged_as TEXT NOT NULL, is_echo INTEGER NOT NULL, refused INTEGER NOT NULL
  );
  CREATE INDEX deliveries_by_content ON deliveries (content);`,
  `
  CREATE TABLE shared_boards (
    repo TEXT PRIMARY KEY, worked_at INTEGER NOT NULL, stamp TEXT NOT NULL DEFAULT '', teams TEXT,
    checked_at INTEGER NOT NULL DEFAULT 0, uses_sent_at INTEGER NOT NULL DEFAULT 0
  ) WITHOUT ROWID;
  -- A row has an author if its finding came down, a key if this device posted it, and no finding once that is forgotten.
  -- "remote" is the server's id, and "unsent_for" holds the device's teams until the post has gone up.
  CREATE TABLE shared_findings (
    seq INTEGER PRIMARY KEY, repo TEXT NOT NULL, finding INTEGER UNIQUE, remote TEXT, key TEXT, author TEXT,
    verified INTEGER NOT NULL DEFAULT 0, written_at INTEGER NOT NULL, unsent_for TEXT, confirmation TEXT,
    uses INTEGER NOT NULL DEFAULT 0, forgotten INTEGER NOT NULL DEFAULT 0, UNIQUE (repo, remote)
  );
  `,
  `
  -- A batch is open, sealed, sent, or withheld for the fleet that the device has left.
  CREATE TABLE activity_batches (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL, copy TEXT NOT NULL, begun_at INTEGER NOT NULL, state TEXT NOT NULL,
    calls INTEGER NOT NULL, bytes INTEGER NOT NULL, fleet TEXT
  );
  CREATE INDEX batches_by_state ON activity_batches (state);
  CREATE TABLE activity_calls (seq INTEGER PRIMARY KEY AUTOINCREMENT, batch INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE INDEX calls_by_batch ON activity_calls (batch);
  `,
];
