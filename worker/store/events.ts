// What people should hear of at once. The scheduled jobs send each event to the webhook.
import { type SQL, sql } from 'drizzle-orm';
import { type Database, PREVIOUS_CHANGED, type Statement } from './database.ts';
import { events } from './tables.ts';

export interface FleetEvent {
  /** A noun and what became of it, such as `rollout.halted`. */
  type: `${string}.${string}`;
  /** A sentence or two of plain text. It is escaped for chat when it is sent. */
  text: string;
  /** A `device` in it ties the event to that device, so that it is erased with it. */
  data?: object;
}

/** Goes in the batch of its cause, right after it or its audit entry. By default it needs that to have changed a row. */
export function raiseEvent(
  { db, now }: { db: Database; now: number },
  { type, text, data = {} }: FleetEvent,
  when: SQL = PREVIOUS_CHANGED,
): Statement {
  return db
    .insert(events)
    .select(sql`select null, ${now}, ${type}, ${text.toWellFormed()}, ${JSON.stringify(data)} where ${when}`);
}
