import type { FINDING_SOURCES } from '../../schema/ops/coordination.ts';
import { sha256 } from '../base/hash.ts';
import type { Database } from './database.ts';
import { type Hand, titleKey } from './tasks.ts';

export type FindingSource = (typeof FINDING_SOURCES)[number];

/** A note is written to be remembered, while a subagent's result only may be worth it. */
const FIRST_STRENGTH: Record<FindingSource, number> = { note: 1, gear: 0.8, journal: 0.6 };
const CONFIRMATION = 0.5;
const MAX_STRENGTH = 3;
const MAX_KEPT = 5000;

/** Something that a session learned. */
export interface Learned {
  id: number;
  source: FindingSource;
  session: string;
  text: string;
  /** As it is now, after decay. */
  strength: number;
  confirmed_at: number;
}

export interface Clock extends Hand {
  halfLifeMs: number;
}

const STRENGTH = 'strength * pow(0.5, max(0, ?2 - confirmed_at) * 1.0 / ?3)';
const COLUMNS = `id, source, session, findings.text, ${STRENGTH} AS strength, confirmed_at`;

/** As one FTS5 phrase, so that no word of it is read as an operator. */
export const phrase = (text: string): string => `"${text.replaceAll('"', '""').replaceAll('\0', ' ')}"`;

/** Each project's findings, with a full-text index. */
export class Findings {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** When another session finds what is known already, that confirms it. */
  add(clock: Clock, source: FindingSource, text: string): void {
    const { project, session, now } = clock;
    const digest = sha256(titleKey(text));
    const known = this.#db.get<{ id: number }>(
      'SELECT id FROM findings WHERE project = ? AND digest = ?',
      project,
      digest,
    );
    if (known) this.confirm(clock, known.id);
    else {
      this.#db.run(
        'INSERT INTO findings VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, json_array(?4), ?7)',
        ...[project, digest, source, session, text, FIRST_STRENGTH[source], now],
      );
    }
  }

  /** A session counts once, its author included. The person counts each time. */
  confirm({ project, session, now, halfLifeMs }: Clock, id: number): boolean {
    const changed = this.#db.run(
      `UPDATE findings SET strength = min(${MAX_STRENGTH}, ${STRENGTH} + ${CONFIRMATION}), confirmed_at = ?2,
         confirmed_by = json_insert(confirmed_by, '$[#]', ?5)
       WHERE project = ?1 AND id = ?4 AND (?5 = '' OR ?5 NOT IN (SELECT value FROM json_each(confirmed_by)))`,
      ...[project, now, halfLifeMs, id, session],
    );
    return changed > 0;
  }

  find({ project, now, halfLifeMs }: Clock, id: number): Learned | undefined {
    return this.#db.get(`SELECT ${COLUMNS} FROM findings WHERE project = ?1 AND id = ?4`, project, now, halfLifeMs, id);
  }

  strongest({ project, now, halfLifeMs }: Clock, limit: number): Learned[] {
    const sql = `SELECT ${COLUMNS} FROM findings WHERE project = ?1 ORDER BY 5 DESC, id DESC LIMIT ?4`;
    return this.#db.all(sql, project, now, halfLifeMs, limit);
  }

  /** Those with at least `least` of the phrases, by how many and how rare those are (BM25), times strength. */
  search({ project, now, halfLifeMs }: Clock, phrases: readonly string[], least: number, limit: number): Learned[] {
    const quoted = phrases.map(phrase);
    // Most files are in no finding, and this says so in a few microseconds.
    if (!this.#db.get('SELECT 1 FROM findings_text WHERE findings_text MATCH ?', quoted.join(' OR '))) return [];
    // Counting is cheap and BM25 is not, so only what passes the count is scored. The "+" keeps it to one scan.
    return this.#db.all(
      `WITH counted AS MATERIALIZED (
         SELECT findings_text.rowid AS found, count(*) AS hits
         FROM json_each(?4) AS each CROSS JOIN findings_text WHERE findings_text MATCH each.value
         GROUP BY found HAVING hits >= ?5
       ), best AS MATERIALIZED (
         SELECT found, hits FROM counted CROSS JOIN findings ON id = found
         WHERE project = ?1 ORDER BY hits * ${STRENGTH} DESC, id DESC LIMIT 2 * ?6
       )
       SELECT ${COLUMNS} FROM findings_text CROSS JOIN best ON found = +findings_text.rowid CROSS JOIN findings ON id = found
       WHERE findings_text MATCH ?7
       ORDER BY (hits - bm25(findings_text)) * ${STRENGTH} DESC, id DESC LIMIT ?6`,
      ...[project, now, halfLifeMs, JSON.stringify(quoted), least, limit, quoted.join(' OR ')],
    );
  }

  forget(project: string, id: number): void {
    this.#db.run('DELETE FROM findings WHERE project = ? AND id = ?', project, id);
  }

  /** Those that were neglected longest go first. */
  prune(): void {
    const sql =
      'DELETE FROM findings WHERE id IN (SELECT id FROM findings ORDER BY confirmed_at DESC LIMIT -1 OFFSET ?)';
    this.#db.run(sql, MAX_KEPT);
  }
}
