import type { FINDING_SOURCES, KnowledgePack } from '../../../schema/ops/coordination.ts';
import { sha256 } from '../../base/hash.ts';
import { parseStored } from '../../store/database.ts';
import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import type { Holder, ProjectSession } from '../project.ts';
import { titleKey } from '../wording.ts';

export type FindingSource = (typeof FINDING_SOURCES)[number];

/** A note starts strongest, because it was written to be remembered. */
const FIRST_STRENGTH: Record<FindingSource, number> = { note: 1, gear: 0.8, journal: 0.6 };
const CONFIRMATION = 0.5;
const MAX_STRENGTH = 3;
const MAX_KEPT = 5000;

/** Something that a session learned, which is shown to later sessions. */
export interface Finding {
  id: number;
  source: FindingSource;
  session: string;
  text: string;
  /** As it is now, after decay. */
  strength: number;
  confirmed_at: number;
}

export interface DecayContext extends ProjectSession {
  halfLifeMs: number;
}

const STRENGTH = 'strength * pow(0.5, max(0, ?2 - confirmed_at) * 1.0 / ?3)';
const COLUMNS = `id, source, session, findings.text, ${STRENGTH} AS strength, confirmed_at`;

/** As one FTS5 phrase, so that no word of it is read as an operator. */
export const phrase = (text: string): string => `"${text.replaceAll('"', '""').replaceAll('\0', ' ')}"`;

/** Each project's findings, with a full-text index. */
export class Findings extends OpTables {
  /** When another session finds what is known already, that confirms it. */
  add(decay: DecayContext, source: FindingSource, text: string): void {
    const { project, session, now } = decay;
    const digest = sha256(titleKey(text));
    const sql = 'SELECT id FROM findings WHERE project = ? AND digest = ?';
    const known = this.db.get<{ id: number }>(sql, project, digest);
    if (known) this.confirm(decay, known.id);
    else {
      this.db.run(
        'INSERT INTO findings VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, json_array(?4), ?7)',
        ...[project, digest, source, session, text, FIRST_STRENGTH[source], now],
      );
    }
  }

  /** A session counts once, its author included. The person counts each time. */
  confirm({ project, session, now, halfLifeMs }: DecayContext, id: number): boolean {
    const changed = this.db.run(
      `UPDATE findings SET strength = min(${MAX_STRENGTH}, ${STRENGTH} + ${CONFIRMATION}), confirmed_at = ?2,
         confirmed_by = json_insert(confirmed_by, '$[#]', ?5)
       WHERE project = ?1 AND id = ?4 AND (?5 = '' OR ?5 NOT IN (SELECT value FROM json_each(confirmed_by)))`,
      ...[project, now, halfLifeMs, id, session],
    );
    return changed > 0;
  }

  find({ project, now, halfLifeMs }: DecayContext, id: number): Finding | undefined {
    return this.db.get(`SELECT ${COLUMNS} FROM findings WHERE project = ?1 AND id = ?4`, project, now, halfLifeMs, id);
  }

  strongest({ project, now, halfLifeMs }: DecayContext, limit: number): Finding[] {
    const sql = `SELECT ${COLUMNS} FROM findings WHERE project = ?1 ORDER BY 5 DESC, id DESC LIMIT ?4`;
    return this.db.all(sql, project, now, halfLifeMs, limit);
  }

  /** Those with at least `least` of the phrases, by how many and how rare those are (BM25), times strength. */
  search(
    { project, now, halfLifeMs }: DecayContext,
    phrases: readonly string[],
    least: number,
    limit: number,
  ): Finding[] {
    const quoted = phrases.map(phrase);
    // Most files are in no finding, and this says so in a few microseconds.
    if (!this.db.get('SELECT 1 FROM findings_text WHERE findings_text MATCH ?', quoted.join(' OR '))) return [];
    // Counting is cheap and BM25 is not, so only what passes the count is scored. The "+" keeps it to one scan.
    return this.db.all(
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
    this.db.run('DELETE FROM findings WHERE project = ? AND id = ?', project, id);
  }

  /** Keeps the findings that were confirmed most recently. */
  override prune(): void {
    const sql =
      'DELETE FROM findings WHERE id IN (SELECT id FROM findings ORDER BY confirmed_at DESC LIMIT -1 OFFSET ?)';
    this.db.run(sql, MAX_KEPT);
  }
}

export interface FolderPacks {
  packs: KnowledgePack[];
  /** Why files were skipped. */
  problems: string[];
}

/** Folders of packs as last read, and what each context has been shown. */
export class KnowledgeCache extends OpTables {
  /** Empty for a folder that has no packs. */
  stampOf(folder: string): string {
    return this.db.get<{ stamp: string }>('SELECT stamp FROM knowledge_folders WHERE folder = ?', folder)?.stamp ?? '';
  }

  packsIn(folder: string): FolderPacks {
    const row = this.db.get<{ json: string }>('SELECT json FROM knowledge_folders WHERE folder = ?', folder);
    return row ? parseStored(row.json) : { packs: [], problems: [] };
  }

  putFolder(folder: string, stamp: string, packs: FolderPacks, now: number): void {
    const sql = 'INSERT OR REPLACE INTO knowledge_folders VALUES (?, ?, ?, ?)';
    this.db.run(sql, folder, stamp, now, JSON.stringify(packs));
  }

  wasShown({ session, agent }: Holder, item: string): boolean {
    const sql = 'SELECT 1 FROM knowledge_shown WHERE session = ? AND agent = ? AND item = ?';
    return this.db.get(sql, session, agent, item) !== undefined;
  }

  /** False when this context already has it. */
  markShown({ session, agent }: Holder, item: string, now: number): boolean {
    return this.db.run('INSERT OR IGNORE INTO knowledge_shown VALUES (?, ?, ?, ?)', session, agent, item, now) > 0;
  }

  forgetShown({ session, agent }: Holder): void {
    this.db.run('DELETE FROM knowledge_shown WHERE session = ? AND agent = ?', session, agent);
  }

  override prune({ before }: PruneTimes): void {
    this.db.run('DELETE FROM knowledge_shown WHERE at < ?', before);
    this.db.run('DELETE FROM knowledge_folders WHERE at < ?', before);
  }
}
