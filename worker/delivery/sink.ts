import type { SQL } from 'drizzle-orm';
import type { Database } from '../store/database.ts';

/** Items in order of arrival, read on from a cursor. */
export interface Feed<Item> {
  /** The cursor of a sink that is new. */
  start: (now: number) => SQL;
  /** When the first item after the cursor arrived, or null. */
  nextAt: (cursor: SQL) => SQL;
  /** The most items that a run takes. */
  runSize: number;
  read: (db: Database, cursor: number, limit: number) => Promise<Item[]>;
}

export interface Message {
  headers: Record<string, string>;
  body: string;
}

/** An outside receiver. */
export interface Sink<Item extends { seq: number } = { seq: number }> {
  name: string;
  url: string;
  feed: Feed<Item>;
  /** The most items in a message. */
  batchSize: number;
  encode(items: Item[], now: number): Promise<Message>;
  /** Another form of a message whose content was refused, where one stands a better chance. */
  encodeAgain?(items: Item[], now: number): Promise<Message | undefined>;
  /** How many items of a message that was accepted the answer says were thrown away. */
  discarded?: (answer: Response) => Promise<number>;
}
