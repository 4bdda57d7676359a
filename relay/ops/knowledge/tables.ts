import type { KnowledgePack } from '../../../schema/ops/coordination.ts';
import { CONFIRMATION, FIRST_STRENGTH, type FindingSource, MAX_STRENGTH } from '../../../schema/strength.ts';
import { titleKey } from '../../../schema/title-key.ts';
import { sha256 } from '../../base/hash.ts';
import { parseStored } from '../../store/database.ts';
import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import type { Holder, ProjectSession } from '../project.ts';

const MAX_KEPT = 5000;

/** With a repository's name, the project of the findings that came down. Every other project is a path. */
export const FROM_FLEET = 'fleet:';

/** Something that a session learned, which is shown to later sessions. */
export interface Finding {
  id: number;
  source: FindingSource;
  session: string;
  text: string;
  /** As it is now, after decay. */
  strength: number;
  confirmed_at: number;
  /** Set on a finding that came from the fleet. */
  shared?: { author: string; verified: boolean; written_at: number };
}

type Row = Omit<Finding, 'shared'> & { shared: string | null };

const toFinding = ({ shared, ...own }: Row): Finding => (shared ? { ...own, shared: parseStored(shared) } : own);

export interface DecayContext extends ProjectSession {
  halfLifeMs: number;
  /** The repository whose shared findings count too, or empty. */
  repo: string;
}

export const digestOf = (text: string): string => sha256(titleKey(text));

/** Needs the time as ?2, and the half-life as ?3. */
export const STRENGTH = 'strength * pow(0.5, max(0, ?2 - confirmed_at) * 1.0 / ?3)';
const COLUMNS = `id, source, session, findings.text, ${STRENGTH} AS strength, confirmed_at,
  (SELECT json_object('author', author, 'verified', json(iif(verified, 'true', 'false')), 'written_at', written_at)
   FROM shared_findings WHERE finding = findings.id AND author IS NOT NULL) AS shared`;
/** The project's own findings, and those of its repository that repeat none of them, as after joining again. */
const IN_PROJECT = `(project = ?1 OR (findings.id IN (SELECT finding FROM shared_findings WHERE repo = ?4)
  AND NOT EXISTS (SELECT 1 FROM findings AS own WHERE own.project = ?1 AND own.digest = findings.digest)))`;

/** The first four parameters of each query. */
const valuesOf = ({ project, now, halfLifeMs, repo }: DecayContext) => [project, now, halfLifeMs, repo] as const;

/** As one FTS5 phrase, so that no word of it is read as an operator. */
export const phrase = (text: string): string => `"${text.replaceAll('"', '""').replaceAll('\0', ' ')}"`;

/** Each project's findings, with a full-text index. */
export class Findings extends OpTables {
  /** Gives the finding's id. When another session finds what is known already, that confirms it. */
  add(decay: DecayContext, source: FindingSource, text: string): number {
    const { project, session, now } = decay;
    const digest = digestOf(text);
    const sql = `SELECT id FROM findings WHERE ${IN_PROJECT} AND digest = ?5`;
    const known = this.db.get<{ id: number }>(sql, ...valuesOf(decay), digest);
    if (known) this.confirm(decay, known.id);
    else {
      this.db.run(
        'INSERT INTO findings VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, json_array(?4), ?7)',
        ...[project, digest, source, session, text, FIRST_STRENGTH[source], now],
      );
    }
    return known?.id ?? Number(this.db.get<{ id: number }>('SELECT last_insert_rowid() AS id')?.id);
  }

  /** A session counts once, its author included, and the person each time. For what came down, the machine counts once. */
  confirm(decay: DecayContext, id: number): boolean {
    const changed = this.db.run(
      `UPDATE findings SET strength = min(${MAX_STRENGTH}, ${STRENGTH} + ${CONFIRMATION}), confirmed_at = ?2,
         confirmed_by = json_insert(confirmed_by, '$[#]', ?6)
       WHERE ${IN_PROJECT} AND id = ?5 AND (?6 = '' OR ?6 NOT IN (SELECT value FROM json_each(confirmed_by)))
         AND NOT EXISTS (SELECT 1 FROM shared_findings WHERE finding = ?5 AND confirmation IS NOT NULL)`,
      ...[...valuesOf(decay), id, decay.session],
    );
    if (changed === 0) return false;
    this.db.run("UPDATE shared_findings SET confirmation = 'unsent' WHERE finding = ? AND author IS NOT NULL", id);
    return true;
  }

  find(decay: DecayContext, id: number): Finding | undefined {
    const row = this.db.get<Row>(
      `SELECT ${COLUMNS} FROM findings WHERE ${IN_PROJECT} AND id = ?5`,
      ...valuesOf(decay),
      id,
    );
    return row && toFinding(row);
  }

  strongest(decay: DecayContext, limit: number): Finding[] {
    const sql = `SELECT ${COLUMNS} FROM findings WHERE ${IN_PROJECT} ORDER BY 5 DESC, id DESC LIMIT ?5`;
    return this.db.all<Row>(sql, ...valuesOf(decay), limit).map(toFinding);
  }

  /** Those with at least `least` of the phrases, by how many and how rare those are (BM25), times strength. */
  search(decay: DecayContext, phrases: readonly string[], least: number, limit: number): Finding[] {
    const quoted = phrases.map(phrase);
    // Most files are in no finding, and this says so in a few microseconds.
    if (!this.db.get('SELECT 1 FROM findings_text WHERE findings_text MATCH ?', quoted.join(' OR '))) return [];
    // Counting is cheap and BM25 is not, so only what passes the count is scored. The "+" keeps it to one scan.
    const rows = this.db.all<Row>(
      `WITH counted AS MATERIALIZED (
         SELECT findings_text.rowid AS found, count(*) AS hits
         FROM json_each(?8) AS each CROSS JOIN findings_text WHERE findings_text MATCH each.value
         GROUP BY found HAVING hits >= ?5
       ), best AS MATERIALIZED (
         SELECT found, hits FROM counted CROSS JOIN findings ON id = found
         WHERE ${IN_PROJECT} ORDER BY hits * ${STRENGTH} DESC, id DESC LIMIT 2 * ?6
       )
       SELECT ${COLUMNS} FROM findings_text CROSS JOIN best ON found = +findings_text.rowid CROSS JOIN findings ON id = found
       WHERE findings_text MATCH ?7
       ORDER BY (hits - bm25(findings_text)) * ${STRENGTH} DESC, id DESC LIMIT ?6`,
      ...[...valuesOf(decay), least, limit, quoted.join(' OR '), JSON.stringify(quoted)],
    );
    return rows.map(toFinding);
  }

  /** True when it is the machine's own shared finding, which the fleet will drop too. Another's only stays away. */
  forget(id: number): boolean {
    return this.db.transaction(() => {
      this.db.run('DELETE FROM findings WHERE id = ?', id);
      const sql =
        'UPDATE shared_findings SET finding = NULL, forgotten = key IS NOT NULL WHERE finding = ? RETURNING forgotten';
      return this.db.all<{ forgotten: number }>(sql, id).some(({ forgotten }) => forgotten);
    });
  }

  /** Keeps the findings that were confirmed most recently. What came down has limits of its own. */
  override prune(): void {
    const sql = `DELETE FROM findings WHERE id IN (SELECT id FROM findings
      WHERE project NOT GLOB '${FROM_FLEET}*' ORDER BY confirmed_at DESC LIMIT -1 OFFSET ?)`;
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
