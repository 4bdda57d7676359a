import { parseStored } from '../../store/database.ts';
import { OpTables } from '../../store/op-tables.ts';

const MAX_MARKERS = 500;

/** Where a session's work stood. It never leaves the machine. */
export interface Marker {
  id: string;
  ts: string;
  name: string;
  project: string;
  session?: string | undefined;
  branch?: string | undefined;
  /** Lines of `git status --short`. */
  changes: string[];
  task?: string | undefined;
  todos: string[];
  plan?: { text: string; path?: string | undefined } | undefined;
  gotchas: string[];
  /** From whoever made the marker by hand. */
  summary?: string | undefined;
  /** The agent's own, from the compaction that followed. */
  compact_summary?: string | undefined;
}

export class Markers extends OpTables {
  /** Adds a marker, or replaces the one with its id. The oldest make room. */
  save(marker: Marker): void {
    this.db.run(
      'INSERT OR REPLACE INTO markers (id, project, session, json) VALUES (?, ?, ?, ?)',
      ...[marker.id, marker.project, marker.session ?? null, JSON.stringify(marker)],
    );
    this.db.run('DELETE FROM markers WHERE seq <= (SELECT max(seq) FROM markers) - ?', MAX_MARKERS);
  }

  /** Newest first. */
  list(of: { project?: string; session?: string; id?: string }, limit: number = MAX_MARKERS): Marker[] {
    const rows = this.db.all<{ json: string }>(
      `SELECT json FROM markers
       WHERE (?1 IS NULL OR project = ?1) AND (?2 IS NULL OR session = ?2) AND (?3 IS NULL OR id = ?3)
       ORDER BY seq DESC LIMIT ?4`,
      ...[of.project ?? null, of.session ?? null, of.id ?? null, limit],
    );
    return rows.map(({ json }) => parseStored(json));
  }
}
