// Some agents give one event to several of Holdgate's hooks. This tells such an echo from an event that is new.
import { MINUTE_MS } from '../../schema/time.ts';
import type { Database } from './database.ts';

/** An event without an id is taken for an echo only this soon after the first. A later one is judged again. */
const ECHO_WITHIN_MS = MINUTE_MS;

export interface Arrival {
  /** The launcher's id, which stays the same when it goes from the relay to the fallback. */
  callId: string;
  /** A hash of what the event says. */
  content: string;
  /** Which of the hooks it came through. */
  route: string;
  /** Set where the agent's own id tells the event from another that says the same. */
  eventId: string | undefined;
  at: number;
}

export interface Placed {
  /** The call id under which the event is judged and stored. */
  judgedAs: string;
  isEcho: boolean;
}

/**
 * No hook gets one event twice, so an echo belongs to an event that its route has not brought yet. Agents skip their
 * other hooks after a refusal, and so an event that passed is the likelier one.
 */
const AWAITING_ROUTE = `SELECT judged_as FROM deliveries WHERE content = ? GROUP BY judged_as
  HAVING min(at) >= ? AND NOT max(route = ?) ORDER BY max(refused), min(rowid) LIMIT 1`;

type Row = { judged_as: string; is_echo?: number };

export class Deliveries {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  place({ callId, content, route, eventId, at }: Arrival): Placed {
    const db = this.#db;
    return db.transaction(() => {
      const known = db.get<Row>('SELECT judged_as, is_echo FROM deliveries WHERE call_id = ?', callId);
      if (known) return { judgedAs: known.judged_as, isEcho: known.is_echo === 1 };
      const first = eventId
        ? db.get<Row>('SELECT judged_as FROM deliveries WHERE content = ? AND judged_as = ?', content, eventId)
        : db.get<Row>(AWAITING_ROUTE, content, at - ECHO_WITHIN_MS, route);
      const judgedAs = first?.judged_as ?? eventId ?? callId;
      db.run(
        'INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, 0)',
        callId,
        at,
        content,
        route,
        judgedAs,
        first ? 1 : 0,
      );
      return { judgedAs, isEcho: first !== undefined };
    });
  }

  markRefused(callId: string): void {
    this.#db.run('UPDATE deliveries SET refused = 1 WHERE call_id = ?', callId);
  }

  /** Undefined while the event is still being judged. */
  answerTo(judgedAs: string): string | undefined {
    return this.#db.get<{ answer: string }>('SELECT answer FROM answers WHERE call_id = ?', judgedAs)?.answer;
  }

  prune(before: number): void {
    this.#db.run('DELETE FROM deliveries WHERE at < ?', before);
  }
}
