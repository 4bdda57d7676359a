// Putting a release or a change of signers to the fleet's signers, and adding this machine's signatures to it.
import * as v from 'valibot';
import { StoredRelease } from '../../schema/api.ts';
import { describeIssues, timestamp } from '../../schema/common.ts';
import { type ApprovalRequest, Proposal, type ProposalKind, ProposalSummary } from '../../schema/proposal.ts';
import { openRelease, type Release, readProposedRelease } from '../../schema/release.ts';
import type { RolloutPlan } from '../../schema/rollout.ts';
import {
  type Approvable,
  approvalsMissing,
  approve,
  hashOfPayload,
  SignerSet,
  signersIn,
  trustIn,
} from '../../schema/signers.ts';
import { signText } from '../../schema/signing.ts';
import { UserError } from '../base/errors.ts';
import { callApi, listAll } from '../sync/api-client.ts';
import { fleetKeyOf, notePublished, type Reached, reachFleet, refuseIfRestored, signerKeyOf } from './session.ts';

/**
 * This machine's approval, if it has a signer's key. The fleet's key signs a release only once that has all of its
 * approvals, since a device that is too old for signers would take it on that signature alone.
 */
export async function signaturesFor(reached: Reached, subject: Approvable, next?: SignerSet): Promise<ApprovalRequest> {
  const { signers } = reached.fleet;
  const [own, fleetKey] = [signerKeyOf(reached, next), fleetKeyOf(reached)];
  const approval = own && (await approve(subject, signers, own));
  const signatures = [...(approval ? [approval] : []), ...(subject.signatures ?? [])];
  const isDue = next ? !signers : (await approvalsMissing({ ...subject, signatures }, signers)) === 0;
  const signed =
    isDue && fleetKey ? await signText(next ? 'signers' : 'release', subject.payload, fleetKey) : undefined;
  return { approval, fleet_signature: signed?.signature };
}

/** Sends a proposal or an approval. What it publishes is remembered, so that the server cannot hide it later. */
export async function submitProposal(reached: Reached, path: string, body: object): Promise<Proposal> {
  const { home, endpoint, fleet } = reached;
  const proposal = (await callApi(endpoint, 'POST', path, { body })).parse(Proposal);
  if (proposal.state !== 'published') return proposal;
  if (proposal.kind === 'release') notePublished(home, { ...fleet, serial: proposal.serial });
  else await reachFleet(home);
  return proposal;
}

async function propose(
  reached: Reached,
  kind: ProposalKind,
  payload: string,
  { next, rollout }: { next?: SignerSet; rollout?: RolloutPlan | undefined },
): Promise<Proposal> {
  const signatures = await signaturesFor(reached, { type: kind, payload }, next);
  return submitProposal(reached, '/proposals', { kind, payload, rollout, ...signatures });
}

export async function proposeRelease(reached: Reached, release: Release, rollout?: RolloutPlan): Promise<Proposal> {
  const payload = JSON.stringify(release);
  const { refusal } = readProposedRelease(payload, { ...trustIn(reached.fleet), minSerial: 0 });
  if (refusal) throw new UserError(`Nothing was proposed: ${refusal.message}.`);
  return propose(reached, 'release', payload, { rollout });
}

/** A set of signers vouches for this release, so it is verified first. */
export async function releaseInForce({ endpoint, fleet }: Reached): Promise<SignerSet['release']> {
  const { serial } = fleet;
  if (serial === 0) return null;
  const { release } = (await callApi(endpoint, 'GET', `/releases/${serial}`)).parse(StoredRelease);
  const { refusal } = await openRelease(release, { ...trustIn(fleet), minSerial: serial });
  if (refusal) throw new UserError(`Nothing was signed, since release ${serial} is unusable: ${refusal.message}.`);
  return { serial, sha256: await hashOfPayload(release.payload) };
}

type SignersChange = Partial<Pick<SignerSet, 'signers' | 'threshold' | 'fleet_key'>>;

/** The bytes of a waiting proposal that makes this very change, so that a command that is run again adds no second one. */
async function alreadyWaiting({ endpoint }: Reached, next: SignerSet): Promise<string | undefined> {
  for (const { id, kind } of await listAll(endpoint, '/proposals', ProposalSummary, { state: 'waiting' })) {
    if (kind !== 'signers') continue;
    const { payload } = (await callApi(endpoint, 'GET', `/proposals/${id}`)).parse(Proposal);
    if (payload === JSON.stringify({ ...next, created_at: (await signersIn(payload))?.created_at })) return payload;
  }
  return undefined;
}

export async function proposeSigners(reached: Reached, change: SignersChange, now: number): Promise<Proposal> {
  const { home, endpoint, fleet } = reached;
  const { signers: current } = fleet;
  refuseIfRestored(home, endpoint, fleet);
  const next = v.safeParse(SignerSet, {
    format: 1,
    fleet: fleet.id,
    version: (current?.version ?? 0) + 1,
    previous: current?.sha256 ?? null,
    signers: change.signers ?? current?.signers ?? [],
    threshold: change.threshold ?? current?.threshold ?? 1,
    fleet_key: change.fleet_key ?? current?.fleet_key ?? fleet.public_key,
    release: await releaseInForce(reached),
    created_at: timestamp(now),
  });
  if (!next.success) throw new UserError(`The signers stay as they are. ${describeIssues(next.issues)}.`);
  const payload = (await alreadyWaiting(reached, next.output)) ?? JSON.stringify(next.output);
  return propose(reached, 'signers', payload, { next: next.output });
}
