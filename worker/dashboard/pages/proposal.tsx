import * as v from 'valibot';
import { withNewerRules } from '../../../schema/newer-rules.ts';
import { Sha256 } from '../../../schema/package.ts';
import { diffPolicies } from '../../../schema/policy-diff.ts';
import type { Proposal } from '../../../schema/proposal.ts';
import type { Release } from '../../../schema/release.ts';
import { describeStage } from '../../../schema/rollout.ts';
import { type Signer, type SignerSet, signerKeyText } from '../../../schema/signers.ts';
import { requireProposal } from '../../routes/approvals.ts';
import { listSignerSets } from '../../store/provenance.ts';
import { releaseLink } from '../links.ts';
import { page } from '../page.ts';
import { Card, Command, Facts } from '../parts/blocks.tsx';
import { Diff } from '../parts/diff.tsx';
import { Stated } from '../parts/provenance.tsx';
import { describeThreshold, namesOf, ProposalState, proposalTitle } from '../parts/signers.tsx';
import { Badge, Meta, None, Time, Written } from '../parts/text.tsx';
import { type Published, readPublished } from '../published.ts';

const without = (signers: readonly Signer[], others: readonly Pick<Signer, 'key'>[]): Signer[] =>
  signers.filter(({ key }) => !others.some((other) => other.key === key));

function Signatures({ proposal: { approvals, state }, eligible }: { proposal: Proposal; eligible: Signer[] }) {
  const signed = approvals.map(({ name, at }) => (
    <div>
      <Meta items={[<Written text={name} />, <Time at={at} />]} />
    </div>
  ));
  const others = without(eligible, approvals);
  return (
    <Card title="Proved by signature">
      <Facts
        of={{
          'Signed by': signed.length > 0 ? signed : <None>Nobody</None>,
          'May still sign': state === 'waiting' && others.length > 0 && <Written text={namesOf(others)} />,
        }}
      />
    </Card>
  );
}

const HowToApprove = ({ id }: Pick<Proposal, 'id'>) => (
  <Card title="To approve it">
    <div class="padded">
      <p>
        A signer runs this on their own machine. It shows the changes again, worked out there from the bytes that they
        sign. Go by that, since this page is only the server's word.
      </p>
      <Command text={`holdgate policy approve ${id}`} />
    </div>
  </Card>
);

function ReleaseChanges({ release, base }: { release: Release; base: Published | undefined }) {
  const { stable, candidate, package: named } = release;
  const changes = diffPolicies(base?.policy, stable);
  return (
    <>
      {named?.sha256 !== base?.release.package?.sha256 && (
        <Card title="Package" aside={named && <Badge tone="warn">Runs on every device</Badge>}>
          <Facts
            of={{
              Now: base?.release.package?.version ?? <None>None</None>,
              Proposed: named?.version ?? <None>None</None>,
              'SHA-256': named && <code>{named.sha256}</code>,
            }}
          />
        </Card>
      )}
      {candidate && (
        <Card title="What the candidate changes">
          <Diff changes={diffPolicies(stable, candidate)} />
        </Card>
      )}
      {(!candidate || changes.length > 0) && (
        <Card title={base ? `Changes since release ${base.serial}` : 'What it holds'}>
          <Diff changes={changes} />
        </Card>
      )}
    </>
  );
}

function SignerChanges({ before, after }: { before: SignerSet | undefined; after: SignerSet }) {
  // A key that moves to another name is a change too.
  const only = (these: Signer[] = [], others: Signer[] = []) =>
    these.filter((one) => !others.some(({ name, key }) => name === one.name && key === one.key));
  const listed = (signers: Signer[]) =>
    signers.length > 0 &&
    signers.map(({ name, key }) => (
      <div>
        <Written text={name} /> <code>{signerKeyText(key)}</code>
      </div>
    ));
  return (
    <Card title="What it changes">
      <Facts
        of={{
          Added: listed(only(after.signers, before?.signers)),
          Removed: listed(only(before?.signers, after.signers)),
          Signers: <Written text={namesOf(after.signers)} />,
          Needed: `${describeThreshold(after)}, in place of ${before ? describeThreshold(before) : "the fleet's key"}`,
          'New fleet key': before && before.fleet_key !== after.fleet_key && <code>{after.fleet_key}</code>,
        }}
      />
    </Card>
  );
}

function Details({ proposal: { id, kind, state, serial, rollout, ...proposal } }: { proposal: Proposal }) {
  return (
    <Card title="Recorded by the server">
      <Facts
        of={{
          'Sent by': <Written text={proposal.proposed_by} />,
          Sent: <Time at={proposal.proposed_at} full />,
          Closed: proposal.closed_at && <Time at={proposal.closed_at} full />,
          Rollout: kind === 'release' && (rollout?.stages.map(describeStage).join(', ') ?? 'All at once'),
          Became: kind === 'release' && state === 'published' && <a href={releaseLink(serial)}>Release {serial}</a>,
          Id: <code>{id}</code>,
        }}
      />
    </Card>
  );
}

export const proposal = page(
  { path: '/policy/proposals/:id', access: 'viewer', params: v.object({ id: Sha256 }) },
  async (visit) => {
    const shown = await requireProposal(visit.db, visit.params.id);
    const [sets, base] = await Promise.all([listSignerSets(visit.db), readPublished(visit, shown.base_serial)]);
    // The payload was checked when it was stored.
    const release: Release | undefined =
      shown.kind === 'release' ? withNewerRules(JSON.parse(shown.payload)) : undefined;
    const next: SignerSet | undefined = release ? undefined : JSON.parse(shown.payload);
    const current = sets.at(-1)?.signers ?? [];
    return {
      title: `Proposal: ${proposalTitle(shown)}`,
      parent: { label: 'Proposals', href: '/policy/proposals' },
      lead: (
        <Meta
          items={[
            <ProposalState proposal={shown} />,
            shown.state === 'stale' && 'Another release or change of signers came first, so it must be proposed again',
            release?.revert && 'It reverts a change',
            release?.finish && 'It finishes a rollout',
          ]}
        />
      ),
      body: (
        <div class="columns">
          <div>
            {shown.state === 'waiting' && <HowToApprove id={shown.id} />}
            {release && <ReleaseChanges release={release} base={base} />}
            {next && <SignerChanges before={sets.find(({ sha256 }) => sha256 === next.previous)} after={next} />}
          </div>
          <div>
            <Signatures proposal={shown} eligible={[...current, ...without(next?.signers ?? [], current)]} />
            {release && <Stated provenance={release.provenance} />}
            <Details proposal={shown} />
          </div>
        </div>
      ),
    };
  },
);
