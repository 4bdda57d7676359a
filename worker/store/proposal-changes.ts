// Making, approving and closing proposals.
import { and, eq, inArray, lte, type SQL, sql } from 'drizzle-orm';
import type { Fleet } from '../../schema/api.ts';
import type { Proposal, ProposalRequest } from '../../schema/proposal.ts';
import { type Provenance, subjectOf } from '../../schema/provenance.ts';
import type { Approval } from '../../schema/signing.ts';
import { type AuditContext, auditEntry, audited } from './audit.ts';
import type { Database, Statement } from './database.ts';
import { type FleetEvent, raiseEvent } from './events.ts';
import { proposalState } from './proposals.ts';
import { approvals, proposals, releases, signerSets } from './tables.ts';

/** Each can hold a whole release. The audit log keeps who signed the older ones. */
const PROPOSALS_KEPT = 100;

export interface NewProposal extends ProposalRequest {
  id: string;
  serial: number;
  missing: number;
  /** How many approvals it still lacks once its proposer's own is counted. */
  waitsFor: number;
  provenance: Provenance | undefined;
}

function waitingEvent(proposer: string, { id, kind, serial, waitsFor, provenance }: NewProposal): FleetEvent {
  const what = kind === 'release' ? `release ${serial}` : 'a change of signers';
  const needs = `${waitsFor} more ${waitsFor === 1 ? 'approval' : 'approvals'}`;
  const message = provenance?.message ? ` Its message is ${JSON.stringify(subjectOf(provenance.message))}.` : '';
  return {
    type: 'proposal.waiting',
    text: `${proposer} proposed ${what}, which needs ${needs}.${message} To review it, run: holdgate policy approve ${id}`,
    data: { id, kind, serial, missing: waitsFor, proposed_by: proposer, provenance },
  };
}

function forgetOldProposals(db: Database): Statement[] {
  const isOld = lte(proposals.number, sql`(select max(number) from ${proposals}) - ${PROPOSALS_KEPT}`);
  const old = db.select({ id: proposals.id }).from(proposals).where(isOld);
  return [db.delete(approvals).where(inArray(approvals.proposal, old)), db.delete(proposals).where(isOld)];
}

/** False when the same bytes have been proposed before. */
export async function createProposal(by: AuditContext, fleet: Fleet, proposal: NewProposal): Promise<boolean> {
  const { db, now, caller } = by;
  const { id, kind, serial, missing, payload, provenance } = proposal;
  const [created] = await db.batch([
    db
      .insert(proposals)
      .values({
        ...{ id, kind, serial, missing, payload },
        state: 'waiting',
        baseSerial: fleet.serial,
        baseSigners: fleet.signers?.version ?? 0,
        plan: proposal.rollout,
        proposedAt: now,
        proposedBy: caller.name,
        fleetSignature: proposal.fleet_signature,
      })
      .onConflictDoNothing()
      .returning({ id: proposals.id }),
    auditEntry(by, { action: 'proposal.create', target: id, detail: { kind, serial, provenance } }),
    ...(proposal.waitsFor > 0 ? [raiseEvent(by, waitingEvent(caller.name, proposal))] : []),
    ...forgetOldProposals(db),
  ]);
  return created.length > 0;
}

/** A signer's second approval changes nothing. */
export async function addApproval(by: AuditContext, id: string, name: string, approval: Approval): Promise<void> {
  const insert = by.db
    .insert(approvals)
    .values({ proposal: id, name, ...approval, at: by.now })
    .onConflictDoNothing();
  await audited(by, insert, { action: 'proposal.approve', target: id, detail: { signer: name } });
}

/** It only falls, so the slower of two approvers cannot raise it again. */
export async function noteMissing(db: Database, id: string, missing: number): Promise<void> {
  await db
    .update(proposals)
    .set({ missing: sql`min(missing, ${missing})` })
    .where(eq(proposals.id, id));
}

/** Goes in the batch that stores the release or the signers, and does nothing unless that stored them. */
export function markPublished(
  { db, now }: AuditContext,
  { id, kind, serial }: Proposal,
  fleetSignature: string | undefined,
): Statement {
  const stored: SQL =
    kind === 'release'
      ? sql`(select payload from ${releases} where serial = ${serial})`
      : sql`(select payload from ${signerSets} where version = ${serial})`;
  return db
    .update(proposals)
    .set({ state: 'published', missing: 0, closedAt: now, fleetSignature })
    .where(and(eq(proposals.id, id), eq(proposals.payload, stored)));
}

export async function withdrawProposal(by: AuditContext, id: string): Promise<void> {
  const withdraw = by.db
    .update(proposals)
    .set({ state: 'withdrawn', closedAt: by.now })
    .where(and(eq(proposals.id, id), eq(proposalState, 'waiting')));
  await audited(by, withdraw, { action: 'proposal.withdraw', target: id });
}

/** Gives a published release the signature that devices need which are too old for signers. */
export async function countersign(by: AuditContext, { serial, payload }: Proposal, signature: string): Promise<void> {
  const update = by.db
    .update(releases)
    .set({ signature })
    .where(and(eq(releases.serial, serial), eq(releases.payload, payload), sql`signature != ${signature}`));
  await audited(by, update, { action: 'release.countersign', target: serial });
}
