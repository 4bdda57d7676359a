import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import type { ProjectSession } from '../project.ts';

export interface Plan {
  path: string;
  project: string;
  session: string;
  at: number;
  /** Null until it is first synced. */
  hash: string | null;
}

/** An agent keeps the plans of all projects in one folder, so this says whose each is. */
export class Plans extends OpTables {
  all(): Plan[] {
    return this.db.all('SELECT path, project, session, at, hash FROM plans');
  }

  /** Newest first. */
  synced(project: string): (Plan & { text: string })[] {
    return this.db.all('SELECT * FROM plans WHERE project = ? AND text IS NOT NULL ORDER BY at DESC', project);
  }

  claim(path: string, { project, session, now }: ProjectSession): void {
    this.db.run(
      `INSERT INTO plans VALUES (?1, ?2, ?3, ?4, NULL, NULL)
       ON CONFLICT DO UPDATE SET hash = iif(project = ?2, hash, NULL), text = iif(project = ?2, text, NULL),
         project = ?2, session = ?3, at = ?4`,
      ...[path, project, session, now],
    );
  }

  /** False when it has this content already. */
  put(path: string, hash: string, text: string | undefined, now: number): boolean {
    const sql = 'UPDATE plans SET hash = ?1, text = ?2, at = ?3 WHERE path = ?4 AND hash IS NOT ?1';
    return this.db.run(sql, hash, text ?? null, now, path) > 0;
  }

  override prune({ before }: PruneTimes): void {
    this.db.run('DELETE FROM plans WHERE at < ?', before);
  }
}
