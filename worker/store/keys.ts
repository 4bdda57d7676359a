// Changing the key that signs for the fleet.

import { and, isNull, type SQL, sql } from 'drizzle-orm';
import type { Fleet } from '../../schema/api.ts';
import type { Release } from '../../schema/release.ts';
import { rotationIn } from '../../schema/rotation.ts';
import type { Envelope } from '../../schema/signing.ts';
import { type Action, type AuditContext, auditEntry } from './audit.ts';
import { closeBacktests } from './backtests.ts';
import { type Database, PREVIOUS_CHANGED, type Statement } from './database.ts';
import { raiseEvent } from './events.ts';
import type { PollPart } from './poll.ts';
import { endReplacedRollout } from './publishing.ts';
import { currentSerial } from './releases.ts';
import { drafts, fleet, invites, mail, releases, rotations } from './tables.ts';
import { noteTeams } from './teams.ts';

export async function listRotations(db: Database): Promise<Envelope[]> {
  const rows = await db.select().from(rotations).orderBy(rotations.number);
  return rows.map(({ payload, signature }) => ({ type: 'rotation', payload, signature }));
}

export const listFormerKeys = async (db: Database): Promise<string[]> =>
  (await listRotations(db)).map((envelope) => rotationIn(envelope).previous_key);

export const rotationsPart: PollPart = {
  stamp: () => sql`select max(number) from ${rotations}`,
  read: async (db) => ({ rotations: await listRotations(db) }),
};

export interface Handover {
  /** The fleet as it was when the handover was checked. */
  from: Fleet;
  publicKey: string;
  /** The links from the old key to the new. With none, a new key starts a new chain. */
  rotations: Envelope[];
  /** The current release under its new signature, or a later one. Null before the first. */
  signed: { release: Release; envelope: Envelope } | null;
  audit: Action;
  announcement: string;
}

function leaveOldKey({ db, now }: AuditContext, links: Envelope[], when: SQL): Statement[] {
  // Devices would refuse what the old key signed.
  const dropSigned = [db.delete(mail).where(when), db.delete(drafts).where(when)];
  if (links.length > 0) {
    const rows = sql`select null, ${now}, value ->> 'signature', value ->> 'payload'
                     from json_each(${JSON.stringify(links)}) where ${when}`;
    return [...dropSigned, db.insert(rotations).select(rows)];
  }
  const openInvites = and(isNull(invites.revokedAt), when);
  return [
    ...dropSigned,
    db.delete(rotations).where(when),
    db.update(invites).set({ revokedAt: now }).where(openInvites),
  ];
}

/** The key and the release that it signs change together. False, and nothing changes, if it lost a race. */
export async function handOver(by: AuditContext, handover: Handover): Promise<boolean> {
  const { db, now } = by;
  const { from, publicKey, signed, audit } = handover;
  const unchanged = sql`((select public_key from ${fleet}) = ${from.public_key} and ${currentSerial} = ${from.serial})`;
  const storeRelease = ({ release, envelope }: NonNullable<typeof signed>): Statement =>
    db
      .insert(releases)
      .select(
        sql`select ${release.serial}, ${release.level}, ${now}, ${envelope.signature}, ${envelope.payload}, null where ${unchanged}`,
      )
      .onConflictDoUpdate({ target: releases.serial, set: { signature: envelope.signature } });
  const event = { type: 'key.changed', text: handover.announcement, data: audit.detail } as const;
  const afterwards = [...(signed ? noteTeams(db, signed.release, signed.envelope) : []), endReplacedRollout(by)];
  const results = await db.batch([
    auditEntry(by, audit, unchanged),
    raiseEvent(by, publicKey === from.public_key ? { ...event, type: 'fleet.recovered' } : event, unchanged),
    ...(publicKey === from.public_key ? [] : leaveOldKey(by, handover.rotations, unchanged)),
    ...(publicKey === from.public_key ? [] : closeBacktests(by, unchanged)),
    ...(signed ? [storeRelease(signed)] : []),
    db
      .update(fleet)
      .set({ publicKey })
      .where(signed ? PREVIOUS_CHANGED : unchanged)
      .returning({ id: fleet.id }),
    ...afterwards,
  ]);
  return (results.at(-1 - afterwards.length) as unknown[]).length > 0;
}
