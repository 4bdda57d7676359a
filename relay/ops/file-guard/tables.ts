import { dirname } from 'node:path';
import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import type { Holder } from '../project.ts';

export interface Reservation extends Holder {
  /** As the file system compares it. It covers all that is beneath it. */
  path: string;
  purpose: string;
  expires_at: number;
  /** `pending` is for a write that has been let through and has not been seen to happen. */
  basis: 'pending' | 'write' | 'command';
}

function withAncestors(path: string): string[] {
  const paths = [path];
  for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) paths.push(dirname(folder));
  return paths;
}

/** Selects live reservations that belong to neither the holder nor its lead. */
const OF_ANOTHER = "expires_at > ?1 AND NOT (session = ?2 AND agent IN (?3, ''))";

export class Reservations extends OpTables {
  /** A reservation that keeps this holder from a path, or with `beneath`, from anything under it. */
  obstacle(path: string, beneath: boolean, { session, agent }: Holder, now: number): Reservation | undefined {
    // Any reserved ancestor is a prefix of the reserved path that sorts just before this one, so skip longer ones.
    const previous = 'SELECT max(path) AS path FROM reservations WHERE path < ?';
    const before = this.db.get<{ path: string | null }>(previous, path);
    const covering = withAncestors(path).filter(
      ({ length }) => length === path.length || length <= (before?.path?.length ?? 0),
    );
    const above = this.db.get<Reservation>(
      `SELECT reservations.* FROM json_each(?4) AS each CROSS JOIN reservations ON reservations.path = each.value
       WHERE ${OF_ANOTHER}`,
      ...[now, session, agent, JSON.stringify(covering)],
    );
    if (above || !beneath) return above;
    // "0" is the character after "/".
    const sql = `SELECT * FROM reservations WHERE path > ?4 || '/' AND path < ?4 || '0' AND ${OF_ANOTHER}`;
    return this.db.get(sql, now, session, agent, path === '/' ? '' : path);
  }

  has(path: string, { session, agent }: Holder, until: number): boolean {
    const sql = 'SELECT 1 FROM reservations WHERE path = ? AND session = ? AND agent = ? AND expires_at > ?';
    return this.db.get(sql, path, session, agent, until) !== undefined;
  }

  /** A write renews what its holder has, and neither shortens it nor replaces a stated purpose. */
  put({ path, session, agent, purpose, expires_at, basis }: Reservation, now: number): void {
    this.db.run(
      `INSERT INTO reservations VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET
         purpose = iif(?6 = 'command' OR basis != 'command' OR expires_at <= ?7, ?4, purpose),
         basis = iif(?6 = 'command' OR basis = 'pending' OR expires_at <= ?7, ?6, basis),
         expires_at = iif(?6 = 'command', ?5, max(expires_at, ?5))`,
      ...[path, session, agent, purpose, expires_at, basis, now],
    );
  }

  list(now: number): Reservation[] {
    return this.db.all('SELECT * FROM reservations WHERE expires_at > ? ORDER BY path', now);
  }

  /** Frees all that matches every field given. Returns how many that was. */
  release({ session, agent, path, basis }: Partial<Reservation>): number {
    return this.db.run(
      `DELETE FROM reservations WHERE (?1 IS NULL OR session = ?1) AND (?2 IS NULL OR agent = ?2)
         AND (?3 IS NULL OR path = ?3 OR (path > ?3 || '/' AND path < ?3 || '0')) AND (?4 IS NULL OR basis = ?4)`,
      ...[session ?? null, agent ?? null, path ?? null, basis ?? null],
    );
  }

  releaseSubagents(session: string): void {
    this.db.run("DELETE FROM reservations WHERE session = ? AND agent != ''", session);
  }

  override prune({ now }: Pick<PruneTimes, 'now'>): void {
    this.db.run('DELETE FROM reservations WHERE expires_at <= ?', now);
  }
}
