import type { ProposalSummary } from '../../../schema/proposal.ts';
import type { Signer, SignerSet } from '../../../schema/signers.ts';
import { capitalised } from '../words.ts';
import { Card, Facts } from './blocks.tsx';
import { Badge, type Tone, Written } from './text.tsx';

export const namesOf = (signers: readonly Pick<Signer, 'name'>[]): string => signers.map(({ name }) => name).join(', ');

export const describeThreshold = ({ threshold, signers }: SignerSet): string => `${threshold} of ${signers.length}`;

/** Who signed a release. Without `signed`, only the fleet's key did. */
export const SignedBy = ({ signed }: { signed: { approvers: Signer[]; under: SignerSet } | undefined }) => (
  <Card title="Proved by signature">
    <Facts
      of={
        signed
          ? { 'Signed by': <Written text={namesOf(signed.approvers)} />, Needed: describeThreshold(signed.under) }
          : { 'Signed by': "The fleet's key. That does not show who held it." }
      }
    />
  </Card>
);

export const proposalTitle = ({ kind, serial }: ProposalSummary): string =>
  kind === 'release' ? `Release ${serial}` : `Signers, version ${serial}`;

const STATE_TONES: Record<ProposalSummary['state'], Tone> = {
  waiting: 'info',
  published: 'good',
  withdrawn: 'plain',
  stale: 'plain',
};

export const ProposalState = ({ proposal: { state, missing } }: { proposal: ProposalSummary }) => (
  <Badge tone={STATE_TONES[state]}>{state === 'waiting' ? `Waiting for ${missing} more` : capitalised(state)}</Badge>
);
