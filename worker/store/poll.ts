// What a poll brings beside the release.

import { type Placeholder, type SQL, sql } from 'drizzle-orm';
import type { Poll } from '../../schema/poll.ts';
import { openBacktests } from './backtests.ts';
import type { Database } from './database.ts';
import type { CallingDevice } from './devices.ts';
import { ownExceptions } from './exceptions.ts';
import { rotationsPart } from './keys.ts';
import { mailPart } from './mail.ts';
import { ownReplies } from './reports.ts';
import { signersPart } from './signers.ts';

export interface PollPart {
  /**
   * A scalar subquery that changes when the device has something new to learn, and is null when there is nothing to
   * send. It runs at every request of a device, so it must use an index. The device's id is `devices.id`.
   */
  stamp: (now: Placeholder) => SQL;
  /** Runs only when the poll has changed and the stamp is not null. */
  read: (db: Database, device: CallingDevice, now: number) => Promise<Partial<Poll>>;
}

const PARTS: PollPart[] = [rotationsPart, signersPart, openBacktests, ownExceptions, mailPart, ownReplies];

export type Stamps = (string | number | null)[];

/** Selected with the device itself, so that an unchanged poll is one query. */
export function pollStamps(now: Placeholder): SQL<Stamps> {
  const stamps = PARTS.map(({ stamp }) => sql`(${stamp(now)})`);
  return sql`json_array(${sql.join(stamps, sql`, `)})`.mapWith((json: string): Stamps => JSON.parse(json));
}

export async function readPollParts(db: Database, device: CallingDevice, now: number): Promise<Partial<Poll>> {
  const wanted = PARTS.filter((_, index) => device.stamps[index] !== null);
  return Object.assign({}, ...(await Promise.all(wanted.map(({ read }) => read(db, device, now)))));
}
