// Reading proposals.
import { count, eq, getTableColumns, sql } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import type { Proposal, ProposalSummary, ProposalsQuery } from '../../schema/proposal.ts';
import { type Database, newestFirst, type Page } from './database.ts';
import { currentSerial } from './releases.ts';
import { currentSignersVersion } from './signers.ts';
import { approvals, proposals } from './tables.ts';

/** Nothing marks a proposal as stale: it is so as soon as what it builds on has changed. */
export const proposalState = sql<ProposalSummary['state']>`iif(
  proposals.state = 'waiting' and (base_serial != ${currentSerial} or base_signers != ${currentSignersVersion}),
  'stale', proposals.state)`;

type StoredApproval = Omit<typeof approvals.$inferSelect, 'proposal'>;

const { payload, ...smallColumns } = getTableColumns(proposals);
const summaryColumns = {
  ...smallColumns,
  state: proposalState,
  approvals: sql`(select json_group_array(json_object('name', name, 'key', key, 'signature', signature, 'at', at))
                  from ${approvals} where proposal = proposals.id)`.mapWith((json: string) =>
    (JSON.parse(json) as StoredApproval[]).sort((a, b) => a.at - b.at),
  ),
};

type SummaryRow = Omit<typeof proposals.$inferSelect, 'payload' | 'state'> & {
  state: ProposalSummary['state'];
  approvals: StoredApproval[];
};

const toSummary = (row: SummaryRow): ProposalSummary => ({
  id: row.id,
  number: row.number,
  kind: row.kind,
  state: row.state,
  serial: row.serial,
  base_serial: row.baseSerial,
  rollout: row.plan,
  proposed_at: timestamp(row.proposedAt),
  proposed_by: row.proposedBy,
  closed_at: row.closedAt === null ? null : timestamp(row.closedAt),
  approvals: row.approvals.map(({ name, key, at }) => ({ name, key, at: timestamp(at) })),
  missing: row.missing,
});

export function listProposals(db: Database, query: ProposalsQuery): Promise<Page<ProposalSummary>> {
  const filter = query.state && eq(proposalState, query.state);
  return newestFirst(db.select(summaryColumns).from(proposals), proposals.number, query, toSummary, filter);
}

export async function countWaitingProposals(db: Database): Promise<number> {
  return (await db.select({ count: count() }).from(proposals).where(eq(proposalState, 'waiting')).get())?.count ?? 0;
}

export async function findProposal(db: Database, id: string): Promise<Proposal | undefined> {
  const row = await db
    .select({ ...summaryColumns, payload })
    .from(proposals)
    .where(eq(proposals.id, id))
    .get();
  if (!row) return undefined;
  const signatures = row.approvals.map(({ key, signature }) => ({ key, signature }));
  return { ...toSummary(row), payload: row.payload, signatures, fleet_signature: row.fleetSignature };
}
