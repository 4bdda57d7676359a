// Collects signers' approvals, and publishes a proposal once it has enough. Devices check all of this again.
import type { Fleet } from '../../schema/api.ts';
import { type ApprovalRequest, type Proposal, type ProposalRequest, proposalId } from '../../schema/proposal.ts';
import { type Release, readProposedRelease } from '../../schema/release.ts';
import { MAX_SERIAL_JUMP } from '../../schema/rotation.ts';
import {
  approvalsMissing,
  approversAmong,
  comesNext,
  type Signer,
  type Signers,
  signersIn,
  trustIn,
} from '../../schema/signers.ts';
import { verify } from '../../schema/signing.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import type { AuditContext } from '../store/audit.ts';
import type { Database } from '../store/database.ts';
import { addApproval, countersign, createProposal, markPublished, noteMissing } from '../store/proposal-changes.ts';
import { findProposal } from '../store/proposals.ts';
import { publishRelease, requirePlanFor } from '../store/publishing.ts';
import { changeSigners } from '../store/signer-changes.ts';
import { requireFleet } from './fleet.ts';
import { refuseDeepNesting, releaseIn } from './releases.ts';

type Proposed = Pick<Proposal, 'kind' | 'payload'>;
type Subject = { release: Release; next?: undefined } | { release?: undefined; next: Signers };

export const requireProposal = async (db: Database, id: string): Promise<Proposal> =>
  (await findProposal(db, id)) ?? noSuch(`proposal ${id}`);

export function notWaiting({ state }: Proposal): ApiFailure {
  const why =
    state === 'stale'
      ? ': another release or change of signers came first, so it can no longer take effect'
      : ' already';
  return new ApiFailure('state_conflict', `the proposal is ${state}${why}`);
}

async function proposedSigners(payload: string, fleet: Fleet): Promise<Signers> {
  const next = await signersIn(payload);
  if (!next) throw new ApiFailure('malformed', 'the set of signers is malformed');
  if (comesNext(next, trustIn(fleet)) && (next.release?.serial ?? 0) === fleet.serial) return next;
  throw new ApiFailure('serial_conflict', 'someone published or changed the signers meanwhile; try again');
}

async function proposedRelease(payload: string, fleet: Fleet): Promise<Release> {
  if (!fleet.signers) throw new ApiFailure('state_conflict', 'this fleet has no signers, so its key publishes alone');
  const release = releaseIn(readProposedRelease(payload, { ...trustIn(fleet), minSerial: fleet.serial + 1 }));
  if (release.serial <= fleet.serial + MAX_SERIAL_JUMP) return release;
  throw new ApiFailure('serial_conflict', `the release may skip at most ${MAX_SERIAL_JUMP} serials`);
}

const subjectOf = async ({ kind, payload }: Proposed, fleet: Fleet): Promise<Subject> =>
  kind === 'release'
    ? { release: await proposedRelease(payload, fleet).catch(refuseDeepNesting) }
    : { next: await proposedSigners(payload, fleet) };

/** Checks the request's signatures, and gives the signer whose approval it holds. */
async function approverIn(
  { approval, fleet_signature: signature }: ApprovalRequest,
  { kind: type, payload }: Proposed,
  fleet: Fleet,
  next: Signers | undefined,
): Promise<Signer | undefined> {
  if (signature && !(await verify(type, { type, payload, signature }, fleet.public_key))) {
    throw new ApiFailure('bad_signature', "fleet_signature does not match the fleet's key");
  }
  if (!approval) return undefined;
  const signers = [...(fleet.signers?.signers ?? []), ...(next?.signers ?? [])];
  const [signer] = await approversAmong(signers, { type, payload, signatures: [approval] }, fleet.signers);
  if (signer) return signer;
  throw new ApiFailure('bad_signature', "that is not an approval of this proposal by one of the fleet's signers");
}

/** Reads the approvals after its own was stored, so that of two who approve at once, at least one sees both. */
async function publishIfApproved(
  by: AuditContext,
  id: string,
  from: Fleet,
  { release, next }: Subject,
  fleetSignature: string | undefined,
): Promise<Proposal> {
  const proposal = await requireProposal(by.db, id);
  if (proposal.state !== 'waiting') return proposal;
  const { kind: type, payload, signatures } = proposal;
  const missing = await approvalsMissing({ type, payload, signatures }, from.signers, next);
  await noteMissing(by.db, id, missing);
  const signature = fleetSignature ?? proposal.fleet_signature ?? signatures[0]?.signature;
  if (missing === 0 && signature) {
    const envelope = { type, payload, signature, signatures };
    const close = [markPublished(by, proposal, fleetSignature)];
    if (next) await changeSigners(by, { next, envelope, from }, close);
    else await publishRelease(by, { release, envelope, from }, proposal.rollout ?? undefined, close);
  }
  return requireProposal(by.db, id);
}

export async function propose(by: AuditContext, request: ProposalRequest): Promise<Proposal> {
  const id = await proposalId(request.kind, request.payload);
  const known = await findProposal(by.db, id);
  if (known) return known.state === 'waiting' ? takeApproval(by, id, { approval: request.approval }) : known;
  const fleet = await requireFleet(by.db);
  const subject = await subjectOf(request, fleet);
  const { release, next } = subject;
  if (release) requirePlanFor(release, request.rollout);
  if (!fleet.signers && !request.fleet_signature) {
    throw new ApiFailure('bad_signature', "the fleet's key must sign its first signers");
  }
  const signer = await approverIn(request, request, fleet, next);
  const signatures = request.approval ? [request.approval] : [];
  await createProposal(by, fleet, {
    ...request,
    id,
    serial: next ? next.version : release.serial,
    missing: Math.max(fleet.signers?.threshold ?? 0, next?.threshold ?? 0),
    waitsFor: await approvalsMissing({ type: request.kind, payload: request.payload, signatures }, fleet.signers, next),
    provenance: release?.provenance,
  });
  if (signer && request.approval) await addApproval(by, id, signer.name, request.approval);
  return publishIfApproved(by, id, fleet, subject, undefined);
}

export async function takeApproval(by: AuditContext, id: string, request: ApprovalRequest): Promise<Proposal> {
  // The fleet is read first, so a proposal that is still waiting afterwards builds on this state of it.
  const fleet = await requireFleet(by.db);
  const proposal = await requireProposal(by.db, id);
  const { fleet_signature } = request;
  if (proposal.state === 'published') {
    await approverIn({ fleet_signature }, proposal, fleet, undefined);
    if (fleet_signature && proposal.kind === 'release') await countersign(by, proposal, fleet_signature);
    return proposal;
  }
  if (proposal.state !== 'waiting') throw notWaiting(proposal);
  const subject = await subjectOf(proposal, fleet);
  const signer = await approverIn(request, proposal, fleet, subject.next);
  if (signer && request.approval) await addApproval(by, id, signer.name, request.approval);
  return publishIfApproved(by, id, fleet, subject, fleet_signature);
}
