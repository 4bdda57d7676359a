import { queryOf } from '../../../schema/api.ts';
import { PROPOSAL_STATES, type ProposalSummary, ProposalsQuery } from '../../../schema/proposal.ts';
import { listProposals } from '../../store/proposals.ts';
import { provenanceOfProposals } from '../../store/provenance.ts';
import { proposalLink } from '../links.ts';
import { page } from '../page.ts';
import { Choice, Filters } from '../parts/filters.tsx';
import { PolicyTabs } from '../parts/policy.tsx';
import { StatedLine } from '../parts/provenance.tsx';
import { namesOf, ProposalState, proposalTitle } from '../parts/signers.tsx';
import { type Column, PagedTable } from '../parts/table.tsx';
import { None, Time, Written } from '../parts/text.tsx';
import { capitalised } from '../words.ts';

const PATH = '/policy/proposals';
const PROPOSALS_A_PAGE = 20;

const NO_MATCH = { title: 'No proposal matches', text: 'Take the filter off.' };
const NO_PROPOSALS = {
  title: 'Nothing has been proposed',
  text: 'Once the fleet has named signers, publishing makes a proposal for them to approve:',
  run: 'holdgate policy publish holdgate.yaml',
};

const { state, cursor } = ProposalsQuery.entries;

export const proposals = page(
  { path: PATH, access: 'viewer', query: queryOf({ state, cursor }) },
  async ({ db, query }) => {
    const listed = await listProposals(db, { ...query, limit: PROPOSALS_A_PAGE });
    const stated = await provenanceOfProposals(
      db,
      listed.items.map(({ id }) => id),
    );
    const columns: Column<ProposalSummary>[] = [
      {
        label: 'Proposal',
        kind: 'main',
        cell: (proposal) => (
          <>
            <a class="line" href={proposalLink(proposal.id)}>
              <b>{proposalTitle(proposal)}</b>
            </a>
            <StatedLine provenance={stated.get(proposal.id)} />
          </>
        ),
      },
      { label: 'State', cell: (proposal) => <ProposalState proposal={proposal} /> },
      {
        label: 'Signed by',
        kind: 'named',
        cell: ({ approvals }) =>
          approvals.length > 0 ? (
            <span class="name">
              <Written text={namesOf(approvals)} />
            </span>
          ) : (
            <None />
          ),
      },
      { label: 'Proposed', kind: 'named', cell: ({ proposed_at }) => <Time at={proposed_at} /> },
    ];
    return {
      title: 'Proposals',
      lead: 'Releases and changes of signers that were put to the signers.',
      tools: <PolicyTabs current={PATH} />,
      body: (
        <>
          <Filters>
            <Choice
              name="state"
              label="State"
              any="All states"
              of={PROPOSAL_STATES.map((name) => [name, capitalised(name)])}
            />
          </Filters>
          <PagedTable page={listed} columns={columns} empty={query.state ? NO_MATCH : NO_PROPOSALS} />
        </>
      ),
    };
  },
);
