// Changing the key that signs for the fleet.

import { and, eq, isNull, type SQL, sql } from 'drizzle-orm';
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
import { fleetIsStill } from './releases.ts';
import { drafts, fleet, invites, mail, releases, rotations, signerSets } from './tables.ts';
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
  /** The new key's signature of the fleet's first signers. */
  signersSignature?: string | undefined;
  audit: Action;
  announcement: string;
}

/** Devices would refuse the mail and the drafts of a key that is no longer trusted. */
export const dropMailAndDrafts = (by: AuditContext, when: SQL): Statement[] => [
  by.db.delete(mail).where(when),
  by.db.delete(drafts).where(when),
  ...closeBacktests(by, when),
];

function leaveOldKey(by: AuditContext, links: Envelope[], when: SQL): Statement[] {
  const { db, now } = by;
  const dropSigned = dropMailAndDrafts(by, when);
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

/** Follows the change of key. A key that starts a new chain starts with no signers. */
function carrySigners(db: Database, { rotations: links, signersSignature: signature }: Handover): Statement {
  if (links.length === 0 || !signature) return db.delete(signerSets).where(PREVIOUS_CHANGED);
  return db
    .update(signerSets)
    .set({ signature })
    .where(and(eq(signerSets.version, 1), PREVIOUS_CHANGED));
}

/** The key and the release that it signs change together. False, and nothing changes, if it lost a race. */
export async function handOver(by: AuditContext, handover: Handover): Promise<boolean> {
  const { db, now } = by;
  const { from, publicKey, signed, audit } = handover;
  const unchanged = fleetIsStill(from);
  const storeRelease = ({ release, envelope }: NonNullable<typeof signed>): Statement =>
    db
      .insert(releases)
      .select(
        sql`select ${release.serial}, ${release.level}, ${now}, ${envelope.signature}, ${envelope.payload}, null where ${unchanged}`,
      )
      .onConflictDoUpdate({ target: releases.serial, set: { signature: envelope.signature } });
  const event = { type: 'key.changed', text: handover.announcement, data: audit.detail } as const;
  const afterwards = [
    ...(from.signers ? [carrySigners(db, handover)] : []),
    ...(signed ? noteTeams(db, signed.release, signed.envelope) : []),
    endReplacedRollout(by),
  ];
  const results = await db.batch([
    auditEntry(by, audit, unchanged),
    raiseEvent(by, publicKey === from.public_key ? { ...event, type: 'fleet.recovered' } : event, unchanged),
    ...(publicKey === from.public_key ? [] : leaveOldKey(by, handover.rotations, unchanged)),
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
