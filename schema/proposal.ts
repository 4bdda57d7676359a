// A release, or a change of signers, that waits for the fleet's signers to approve it.
import * as v from 'valibot';
import { PageSize, queryOf, ReleasesQuery } from './api.ts';
import { Count, Timestamp } from './common.ts';
import { Sha256 } from './package.ts';
import { RolloutPlan } from './rollout.ts';
import { hashOfPayload, SignerChain } from './signers.ts';
import { Approval, Envelope, PublicKey, verify } from './signing.ts';

export const PROPOSAL_KINDS = ['release', 'signers'] as const;
export type ProposalKind = (typeof PROPOSAL_KINDS)[number];

/** `stale`: another release or another set of signers came first, so it can no longer take effect. */
export const PROPOSAL_STATES = ['waiting', 'published', 'withdrawn', 'stale'] as const;

/** The id is a hash of the bytes, so whoever approves an id approves exactly what was shown under it. */
export const proposalId = (kind: ProposalKind, payload: string): Promise<string> =>
  hashOfPayload(`${kind}\n${payload}`);

/** The id of an approved release's proposal, if the fleet's key has yet to sign it for devices that are too old for signers. */
export async function awaitingFleetKey(release: Envelope, fleetKey: string): Promise<string | undefined> {
  return (await verify('release', release, fleetKey)) ? undefined : proposalId('release', release.payload);
}

/** POST /proposals/:id/approvals. */
export const ApprovalRequest = v.object({
  approval: v.optional(Approval),
  /** By the fleet's key: of the first signers, or of an approved release, for devices that are too old for signers. */
  fleet_signature: v.optional(Envelope.entries.signature),
});
export type ApprovalRequest = v.InferOutput<typeof ApprovalRequest>;

/** POST /proposals. `payload` is the JSON text of a `Release` or a `SignerSet`. */
export const ProposalRequest = v.object({
  kind: v.picklist(PROPOSAL_KINDS),
  payload: v.string(),
  rollout: v.optional(RolloutPlan),
  ...ApprovalRequest.entries,
});
export type ProposalRequest = v.InferOutput<typeof ProposalRequest>;

/** An item of GET /proposals. */
export const ProposalSummary = v.object({
  id: Sha256,
  /** Orders the list. */
  number: Count,
  kind: v.picklist(PROPOSAL_KINDS),
  state: v.picklist(PROPOSAL_STATES),
  /** The serial that the release would have, or the version that the signers would have. */
  serial: Count,
  /** The release that was in force when it was proposed, or 0. */
  base_serial: Count,
  rollout: v.nullable(RolloutPlan),
  proposed_at: Timestamp,
  proposed_by: v.string(),
  /** What the publisher wrote, in the list alone. Nothing has checked it. */
  message: v.optional(v.string()),
  closed_at: v.nullable(Timestamp),
  /** Oldest first. */
  approvals: v.array(v.object({ name: v.string(), key: PublicKey, at: Timestamp })),
  /** How many more signers must approve it, at the least. */
  missing: Count,
});
export type ProposalSummary = v.InferOutput<typeof ProposalSummary>;

/** Answers GET /proposals/:id, and each change of a proposal. */
export const Proposal = v.object({
  ...ProposalSummary.entries,
  payload: v.string(),
  signatures: v.array(Approval),
  fleet_signature: v.nullable(Envelope.entries.signature),
});
export type Proposal = v.InferOutput<typeof Proposal>;

export const ProposalsQuery = queryOf({
  state: v.optional(v.picklist(PROPOSAL_STATES)),
  limit: PageSize,
  cursor: ReleasesQuery.entries.cursor,
});
export type ProposalsQuery = v.InferOutput<typeof ProposalsQuery>;

/** Answers GET /signers, and is the body of PUT /signers. */
export const SignerHistory = v.object({ chain: SignerChain });
