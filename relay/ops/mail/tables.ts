import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import type { Holder } from '../project.ts';

/** Highest first. */
const RANKS = ['admin', 'lead', 'overseer', 'peer'] as const;

export interface Message {
  id: string;
  rank: (typeof RANKS)[number];
  /** A peer's session, or a lead's name and team. Empty for the other ranks. */
  sender: string;
  /** One session, or with null, all. */
  recipient: string | null;
  /** The project whose sessions get it, or with null, every one. */
  project: string | null;
  text: string;
  sent_at: number;
  expires_at: number;
}

export interface Mailbox {
  session: string;
  project: string;
  seen_at: number;
}

const COLUMNS = 'id, rank, sender, recipient, project, text, sent_at, expires_at';

export class Mail extends OpTables {
  /** A message whose id is known changes nothing. */
  add({ id, rank, sender, recipient, project, text, sent_at, expires_at }: Message): void {
    this.db.run(
      `INSERT INTO mail (${COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
      ...[id, rank, sender, recipient, project, text, sent_at, expires_at],
    );
  }

  /** Withdraws the leads' other messages. Their rows and receipts stay, so that none can be shown twice. */
  replaceFromLeads(messages: readonly Message[]): void {
    for (const message of messages) this.add(message);
    this.db.run(
      "UPDATE mail SET withdrawn = id NOT IN (SELECT value FROM json_each(?)) WHERE rank = 'lead'",
      JSON.stringify(messages.map(({ id }) => id)),
    );
  }

  /** This is a cheap check, since most events have no mail. */
  hasAny(now: number): boolean {
    return this.db.get('SELECT 1 FROM mail WHERE expires_at > ?', now) !== undefined;
  }

  /** By rank, then oldest first. Peers write to a session's lead; the other ranks reach its subagents too. */
  unread({ session, agent }: Holder, project: string, now: number): Message[] {
    const messages = this.db.all<Message>(
      `SELECT ${COLUMNS} FROM mail INDEXED BY live_mail
       WHERE expires_at > ?1 AND NOT withdrawn AND coalesce(recipient, ?2) = ?2 AND coalesce(project, ?4) = ?4
         AND (rank != 'peer' OR (?3 = '' AND (sender != ?2 OR recipient = ?2)))
         AND NOT EXISTS (SELECT 1 FROM mail_receipts WHERE message = id AND session = ?2 AND agent = ?3)
       ORDER BY seq`,
      ...[now, session, agent, project],
    );
    return messages.sort((a, b) => RANKS.indexOf(a.rank) - RANKS.indexOf(b.rank));
  }

  /** False when this recipient already has it. */
  markRead(id: string, { session, agent }: Holder): boolean {
    return this.db.run('INSERT OR IGNORE INTO mail_receipts VALUES (?, ?, ?)', id, session, agent) > 0;
  }

  /** Unexpired messages of a project, oldest first. A session sees only what it sent or may get. */
  list(project: string, session: string, now: number): (Message & { read_by: string[] })[] {
    const rows = this.db.all<Message & { read_by: string }>(
      `SELECT ${COLUMNS}, (SELECT json_group_array(DISTINCT session) FROM mail_receipts WHERE message = id) AS read_by
       FROM mail WHERE expires_at > ?1 AND NOT withdrawn AND coalesce(project, ?2) = ?2
         AND (?3 IN ('', sender) OR coalesce(recipient, ?3) = ?3)
       ORDER BY seq`,
      ...[now, project, session],
    );
    return rows.map((row) => ({ ...row, read_by: JSON.parse(row.read_by) }));
  }

  /** The rows stay until they expire, so that joining the same fleet again replays nothing. */
  override forgetFleet(): void {
    this.db.run("UPDATE mail SET withdrawn = 1 WHERE rank IN ('admin', 'lead')");
  }

  openBox({ session, project, seen_at }: Mailbox): void {
    this.db.run('INSERT OR REPLACE INTO mailboxes VALUES (?, ?, ?)', session, project, seen_at);
  }

  closeBox(session: string): void {
    this.db.run('DELETE FROM mailboxes WHERE session = ?', session);
  }

  boxes(): Mailbox[] {
    return this.db.all('SELECT * FROM mailboxes ORDER BY seen_at DESC');
  }

  /** Ids are kept well past their expiry, so that a clock that is set back lets none in again. */
  override prune({ before }: PruneTimes): void {
    this.db.run('DELETE FROM mail WHERE expires_at < ?', before);
    this.db.run('DELETE FROM mailboxes WHERE seen_at < ?', before);
  }
}
