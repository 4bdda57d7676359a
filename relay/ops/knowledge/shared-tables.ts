// What ties this machine's findings to the fleet's. Those that came down sit in the same index as its own.
import { timePrefixedId } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import {
  type FindingsReport,
  MAX_PER_AUTHOR,
  MAX_PER_REPO,
  MAX_POSTS,
  MAX_REPOS,
  MAX_SHARED_LENGTH,
  MAX_USES,
  type Post,
  type ServedFinding,
  type ServedFindings,
} from '../../../schema/sharing.ts';
import { truncate } from '../../base/text.ts';
import { parseStored } from '../../store/database.ts';
import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import { digestOf, FROM_FLEET, STRENGTH } from './tables.ts';
import { cleanedName, cleanedText } from './untrusted.ts';

/** A repository whose findings the device follows. */
export interface Board {
  repo: string;
  /** The server's word for what the device holds. Empty when that is nothing. */
  stamp: string;
  /** The teams for which it holds them. Null until the first look. */
  teams: string | null;
  checked_at: number;
  uses_sent_at: number;
}

interface Link {
  seq: number;
  finding: number | null;
  author: string | null;
}

type StoredPost = Omit<Post, 'written_at' | 'teams'> & { written_at: number; teams: string };

interface Clock {
  now: number;
  halfLifeMs: number;
}

const UNSENT = `(unsent_for IS NOT NULL AND finding IS NOT NULL) OR forgotten OR confirmation = 'unsent'`;
const POSTS = `SELECT repo, key, source, text, written_at, unsent_for AS teams
  FROM shared_findings JOIN findings ON findings.id = finding`;

export class SharedFindings extends OpTables {
  /** Notes that a session works in the repository. */
  follow(repo: string, now: number): void {
    const sql = 'INSERT INTO shared_boards (repo, worked_at) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET worked_at = ?2';
    this.db.run(sql, repo, now);
  }

  /** The repository that was worked in last comes first. */
  boards(): Board[] {
    return this.db.all('SELECT * FROM shared_boards ORDER BY worked_at DESC');
  }

  /** Queues one of the machine's own findings, unless the fleet has it. One that the server has dropped goes up again. */
  post(finding: number, repo: string, teams: readonly string[], now: number): void {
    this.follow(repo, now);
    this.db.run(
      `INSERT INTO shared_findings (repo, finding, key, written_at, unsent_for) VALUES (?1, ?2, ?3, ?4, ?5)
       ON CONFLICT (finding) DO UPDATE SET written_at = ?4, unsent_for = ?5
       WHERE repo = ?1 AND author IS NULL AND remote IS NULL`,
      ...[repo, finding, timePrefixedId(now), now, JSON.stringify(teams)],
    );
  }

  countUse(finding: number): void {
    this.db.run('UPDATE shared_findings SET uses = uses + 1 WHERE finding = ?', finding);
  }

  /** Uses are left out, since they wait to be sent together. */
  reposWithUnsent(): string[] {
    const rows = this.db.all<{ repo: string }>(`SELECT DISTINCT repo FROM shared_findings WHERE ${UNSENT}`);
    return rows.map(({ repo }) => repo);
  }

  /** The machine's own findings that went up or wait to, newest first. */
  uploads(limit: number): { record: object; delivery: 'pending' | 'sent' }[] {
    const sql = `${POSTS} WHERE author IS NULL ORDER BY seq DESC LIMIT ?`;
    return this.db.all<StoredPost & { repo: string }>(sql, limit).map(({ repo, source, text, written_at, teams }) => ({
      record: { kind: 'finding', ts: timestamp(written_at), repo, source, text: truncate(text, MAX_SHARED_LENGTH) },
      delivery: teams ? 'pending' : 'sent',
    }));
  }

  unsentUses(repo: string): FindingsReport['used'] {
    const sql = `SELECT remote AS id, min(uses, ?) AS times FROM shared_findings
      WHERE repo = ? AND uses > 0 AND remote IS NOT NULL LIMIT ?`;
    return this.db.all(sql, MAX_USES, repo, MAX_PER_REPO);
  }

  report(repo: string, used: FindingsReport['used']): FindingsReport {
    const column = (name: string, condition: string): string[] =>
      this.db
        .all<{ value: string }>(
          `SELECT ${name} AS value FROM shared_findings WHERE repo = ? AND ${condition} LIMIT ${MAX_PER_REPO}`,
          repo,
        )
        .map(({ value }) => value);
    const posts = this.db
      .all<StoredPost>(`${POSTS} WHERE repo = ? AND unsent_for IS NOT NULL ORDER BY seq LIMIT ?`, repo, MAX_POSTS)
      .map(({ key, source, text, written_at, teams }) => ({
        ...{ key, source, text: truncate(text, MAX_SHARED_LENGTH) },
        ...{ written_at: timestamp(written_at), teams: parseStored<string[]>(teams) },
      }));
    return {
      ...{ repo, posts, used },
      forgotten: column('key', 'forgotten'),
      confirmed: column('remote', "confirmation = 'unsent'"),
      held: column('remote', 'remote IS NOT NULL'),
    };
  }

  /** What was queued while the report was under way stays queued. */
  markSent({ repo, posts, forgotten, confirmed, used }: FindingsReport, now: number): void {
    const among = (statement: string, column: string, values: string[]): void => {
      const sql = `${statement} WHERE repo = ? AND ${column} IN (SELECT value FROM json_each(?))`;
      this.db.run(sql, repo, JSON.stringify(values));
    };
    const keys = posts.map(({ key }) => key);
    among('UPDATE shared_findings SET unsent_for = NULL', 'key', keys);
    among('DELETE FROM shared_findings', 'key', forgotten);
    among("UPDATE shared_findings SET confirmation = 'sent'", 'remote', confirmed);
    for (const { id, times } of used) {
      this.db.run('UPDATE shared_findings SET uses = max(0, uses - ?) WHERE repo = ? AND remote = ?', times, repo, id);
    }
    if (used.length > 0) this.db.run('UPDATE shared_boards SET uses_sent_at = ? WHERE repo = ?', now, repo);
  }

  markChecked(now: number): void {
    this.db.run('UPDATE shared_boards SET checked_at = ?', now);
  }

  /** Makes the repository's findings those that the server lists. The list has passed its schema, and no other check. */
  replace(repo: string, { stamp, findings, taken_down }: ServedFindings, clock: Clock): void {
    // The device may have left the fleet while the answer was under way.
    if (!this.db.get('SELECT 1 FROM shared_boards WHERE repo = ?', repo)) return;
    const takenDown = 'repo = ? AND key IN (SELECT value FROM json_each(?))';
    this.#deleteFindings(takenDown, repo, JSON.stringify(taken_down));
    // Forgetting it in turn lets the server drop its last trace.
    const forget = `UPDATE shared_findings SET finding = NULL, forgotten = 1 WHERE ${takenDown}`;
    this.db.run(forget, repo, JSON.stringify(taken_down));
    this.#drop(
      repo,
      findings.map(({ id }) => id),
    );

    let isWhole = true;
    for (const served of findings) {
      const sql = 'SELECT seq, finding, author FROM shared_findings WHERE repo = ? AND (remote = ? OR key = ?)';
      const link = this.db.get<Link>(sql, repo, served.id, served.key ?? null);
      if (link) this.#refresh(link, served, clock);
      else if (served.content) this.#store(repo, served, served.content, clock.now);
      else isWhole = false;
    }
    // Another process dropped a finding that this one had reported as held, so the next look must ask again.
    this.db.run('UPDATE shared_boards SET stamp = ? WHERE repo = ?', isWhole ? stamp : 'partial', repo);
  }

  /** What came down for other teams than these is dropped. */
  holdFor({ repo, teams: held }: Board, teams: readonly string[]): void {
    const now = JSON.stringify(teams.toSorted());
    if (held === now) return;
    if (held !== null) this.#drop(repo, []);
    this.db.run("UPDATE shared_boards SET teams = ?, stamp = '' WHERE repo = ?", now, repo);
  }

  /** Drops what came down and what waits to go up. The machine's own findings stay, and can still be forgotten. */
  unfollow(repo: string): void {
    this.#drop(repo, []);
    this.db.run('DELETE FROM shared_findings WHERE repo = ? AND unsent_for IS NOT NULL AND NOT forgotten', repo);
    this.db.run('DELETE FROM shared_boards WHERE repo = ?', repo);
  }

  dropAllReceived(): void {
    for (const { repo } of this.boards()) this.#drop(repo, []);
    this.db.run("UPDATE shared_boards SET stamp = ''");
  }

  override prune({ before }: PruneTimes): void {
    const sql = `SELECT repo FROM shared_boards
      WHERE worked_at < ? OR repo NOT IN (SELECT repo FROM shared_boards ORDER BY worked_at DESC LIMIT ${MAX_REPOS})`;
    const waiting = this.reposWithUnsent();
    for (const { repo } of this.db.all<{ repo: string }>(sql, before)) if (!waiting.includes(repo)) this.unfollow(repo);
    this.db.run('DELETE FROM shared_findings WHERE finding IS NOT NULL AND finding NOT IN (SELECT id FROM findings)');
  }

  override forgetFleet(): void {
    this.#deleteFindings('author IS NOT NULL');
    this.db.run('DELETE FROM shared_findings');
    this.db.run('DELETE FROM shared_boards');
  }

  #deleteFindings(links: string, ...values: string[]): void {
    this.db.run(`DELETE FROM findings WHERE id IN (SELECT finding FROM shared_findings WHERE ${links})`, ...values);
  }

  /** Drops what came down, apart from `kept`. */
  #drop(repo: string, kept: readonly string[]): void {
    const gone = 'repo = ? AND remote NOT IN (SELECT value FROM json_each(?))';
    const values = [repo, JSON.stringify(kept)];
    this.#deleteFindings(`author IS NOT NULL AND ${gone}`, ...values);
    this.db.run(`DELETE FROM shared_findings WHERE author IS NOT NULL AND NOT forgotten AND ${gone}`, ...values);
    this.db.run(`UPDATE shared_findings SET remote = NULL WHERE ${gone}`, ...values);
  }

  /** An own finding keeps the strength that this machine's sessions gave it, if that is more than the fleet's. */
  #refresh({ seq, finding, author }: Link, served: ServedFinding, { now, halfLifeMs }: Clock): void {
    this.db.run('UPDATE OR IGNORE shared_findings SET remote = ? WHERE seq = ?', served.id, seq);
    const confirmedAt = Math.min(now, Date.parse(served.confirmed_at));
    const decayed = served.strength * 0.5 ** ((now - confirmedAt) / halfLifeMs);
    this.db.run(
      `UPDATE findings SET strength = ?4, confirmed_at = ?5 WHERE id = ?1 AND (?6 OR ${STRENGTH} < ?7)`,
      ...[finding, now, halfLifeMs, served.strength, confirmedAt, Number(author !== null), decayed],
    );
  }

  #store(repo: string, served: ServedFinding, content: NonNullable<ServedFinding['content']>, now: number): void {
    const author = cleanedName(content.author);
    const verified = Number(content.verified);
    const sql = 'SELECT count(*) AS held FROM shared_findings WHERE repo = ? AND author = ? AND verified = ?';
    if ((this.db.get<{ held: number }>(sql, repo, author, verified)?.held ?? 0) >= MAX_PER_AUTHOR) return;

    const text = cleanedText(content.text);
    const digest = digestOf(text);
    const same = 'SELECT 1 FROM shared_findings JOIN findings ON findings.id = finding WHERE repo = ? AND digest = ?';
    if (this.db.get(same, repo, digest)) return;
    const past = (time: string): number => Math.min(now, Date.parse(time));
    const added = this.db.run(
      "INSERT OR IGNORE INTO findings VALUES (NULL, ?, ?, ?, '', ?, ?, '[]', ?)",
      ...[FROM_FLEET + repo, digest, content.source, text, served.strength, past(served.confirmed_at)],
    );
    if (!added) return;
    this.db.run(
      `INSERT INTO shared_findings (repo, finding, remote, key, author, verified, written_at)
       VALUES (?, last_insert_rowid(), ?, ?, ?, ?, ?)`,
      ...[repo, served.id, served.key ?? null, author, verified, past(content.written_at)],
    );
  }
}
