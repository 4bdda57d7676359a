import * as v from 'valibot';
import { Fleet, pageOf } from '../../schema/api.ts';
import { Sha256 } from '../../schema/package.ts';
import {
  ApprovalRequest,
  Proposal,
  ProposalRequest,
  ProposalSummary,
  ProposalsQuery,
  SignerHistory,
} from '../../schema/proposal.ts';
import { followSigners, trustIn } from '../../schema/signers.ts';
import { withdrawProposal } from '../store/proposal-changes.ts';
import { listProposals } from '../store/proposals.ts';
import { provenanceOfProposals } from '../store/provenance.ts';
import { changeSigners } from '../store/signer-changes.ts';
import { listSignerChain } from '../store/signers.ts';
import { notWaiting, propose, requireProposal, takeApproval } from './approvals.ts';
import { requireFleet } from './fleet.ts';
import { MAX_ENVELOPE_BYTES } from './releases.ts';
import { route } from './route.ts';

const ProposalParams = v.object({ id: Sha256 });

export const proposalRoutes = [
  route(
    {
      method: 'GET',
      path: '/signers',
      summary: 'Read every set of signers as it was signed, oldest first',
      access: 'viewer',
      response: SignerHistory,
    },
    async ({ db }) => ({ chain: await listSignerChain(db) }),
  ),

  route(
    {
      method: 'PUT',
      path: '/signers',
      summary: 'Give the server approved sets of signers that it lacks, as after a restore',
      access: 'admin',
      body: SignerHistory,
      maxBodyBytes: MAX_ENVELOPE_BYTES,
      response: Fleet,
    },
    async (call) => {
      let from = await requireFleet(call.db);
      for (const envelope of call.body.chain) {
        const [next] = await followSigners([envelope], trustIn(from));
        if (next && (await changeSigners(call, { next, envelope, from }))) from = { ...from, signers: next };
      }
      return requireFleet(call.db);
    },
  ),

  route(
    {
      method: 'POST',
      path: '/proposals',
      summary: 'Put a release, or a change of signers, to the signers',
      access: 'admin',
      body: ProposalRequest,
      maxBodyBytes: MAX_ENVELOPE_BYTES,
      response: Proposal,
    },
    (call) => propose(call, call.body),
  ),

  route(
    {
      method: 'GET',
      path: '/proposals',
      summary: 'List proposals, newest first',
      access: 'viewer',
      query: ProposalsQuery,
      response: pageOf(ProposalSummary),
    },
    async ({ db, query }) => {
      const { items, next } = await listProposals(db, query);
      const stated = await provenanceOfProposals(
        db,
        items.map(({ id }) => id),
      );
      return { items: items.map((one) => ({ ...one, message: stated.get(one.id)?.message })), next };
    },
  ),

  route(
    {
      method: 'GET',
      path: '/proposals/:id',
      summary: 'Read a proposal, with the bytes that signers approve',
      access: 'viewer',
      params: ProposalParams,
      response: Proposal,
    },
    ({ db, params }) => requireProposal(db, params.id),
  ),

  route(
    {
      method: 'POST',
      path: '/proposals/:id/approvals',
      summary: "Add a signer's approval; the last one that is needed publishes the proposal",
      access: 'approver',
      params: ProposalParams,
      body: ApprovalRequest,
      response: Proposal,
    },
    (call) => takeApproval(call, call.params.id, call.body),
  ),

  route(
    {
      method: 'DELETE',
      path: '/proposals/:id',
      summary: 'Withdraw a proposal that is waiting',
      access: 'admin',
      params: ProposalParams,
    },
    async (call) => {
      await withdrawProposal(call, call.params.id);
      const proposal = await requireProposal(call.db, call.params.id);
      if (proposal.state !== 'withdrawn') throw notWaiting(proposal);
    },
  ),
];
