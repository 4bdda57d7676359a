// Storing a set of signers that has been approved.
import { sql } from 'drizzle-orm';
import type { Fleet } from '../../schema/api.ts';
import { approversAmong, type Signers } from '../../schema/signers.ts';
import type { Envelope } from '../../schema/signing.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import type { Statement } from './database.ts';
import { raiseEvent } from './events.ts';
import { dropMailAndDrafts } from './keys.ts';
import { fleetIsStill } from './releases.ts';
import { signerSets } from './tables.ts';

export interface VerifiedSigners {
  next: Signers;
  envelope: Envelope;
  /** The fleet as it was when the set was checked. */
  from: Fleet;
}

const keysOf = ({ signers, fleet_key }: Signers): string[] => [fleet_key, ...signers.map(({ key }) => key)];

/** False, and nothing changes, if it lost a race. */
export async function changeSigners(
  by: AuditContext,
  { next, envelope, from }: VerifiedSigners,
  alongside: Statement[] = [],
): Promise<boolean> {
  const { db, now } = by;
  const { version, threshold } = next;
  const names = next.signers.map(({ name }) => name);
  const approvers = await approversAmong([...(from.signers?.signers ?? []), ...next.signers], envelope, from.signers);
  const detail = { signers: names, threshold, signed_by: [...new Set(approvers.map(({ name }) => name))] };
  const text = `A release now needs ${threshold} of these signers: ${names.join(', ')}.`;
  const unchanged = fleetIsStill(from);
  const losesKey = from.signers && keysOf(from.signers).some((key) => !keysOf(next).includes(key));
  const row = sql`select ${version}, ${now}, ${envelope.signature}, ${JSON.stringify(envelope.signatures)},
                         ${envelope.payload} where ${unchanged}`;
  const results = await db.batch([
    auditEntry(by, { action: 'signers.change', target: version, detail }, unchanged),
    raiseEvent(by, { type: 'signers.changed', text, data: { version, ...detail } }, unchanged),
    ...(losesKey ? dropMailAndDrafts(by, unchanged) : []),
    db.insert(signerSets).select(row).returning({ version: signerSets.version }),
    ...alongside,
  ]);
  return (results.at(-1 - alongside.length) as unknown[]).length > 0;
}
