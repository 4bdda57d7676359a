import type { Child } from 'hono/jsx';
import { diffPolicies } from '../../../schema/policy-diff.ts';
import { signersOfRelease } from '../../../schema/signed-by.ts';
import { noSuch } from '../../errors.ts';
import { SerialParams } from '../../routes/releases.ts';
import { findFleet } from '../../store/fleet.ts';
import { listSignerSets } from '../../store/provenance.ts';
import { releaseLink } from '../links.ts';
import { page } from '../page.ts';
import { Card } from '../parts/blocks.tsx';
import { Diff } from '../parts/diff.tsx';
import { PolicySummary } from '../parts/policy.tsx';
import { Stated } from '../parts/provenance.tsx';
import { SignedBy } from '../parts/signers.tsx';
import { Badge, Meta, Time, type Tone } from '../parts/text.tsx';
import { type Published, readPublished } from '../published.ts';
import { RolloutCard } from './policy.tsx';

/** A policy's mode is shown only while the whole fleet is given that policy. */
function Fate({ shown: { serial, rollout, policy }, newest }: { shown: Published; newest: number }) {
  const fate = (tone: Tone, label: string, detail: Child) => (
    <Meta items={[<Badge tone={tone}>{label}</Badge>, detail]} />
  );
  const toNewest = <a href={releaseLink(newest)}>Release {newest} is the newest</a>;
  if (serial < newest) return fate('plain', 'No longer served', toNewest);
  if (rollout?.state === 'halted')
    return fate('bad', 'Halted', 'Devices are given the stable policy, not this candidate');
  if (rollout?.state !== 'running') return <PolicySummary policy={policy} />;
  return fate('info', 'Rolling out', `Stage ${rollout.stage + 1} of ${rollout.stages.length}`);
}

export const release = page(
  { path: '/policy/releases/:serial', access: 'viewer', params: SerialParams },
  async (visit) => {
    const { serial } = visit.params;
    const [shown, before, fleet, sets] = await Promise.all([
      readPublished(visit, serial),
      readPublished(visit, serial - 1),
      findFleet(visit.db),
      listSignerSets(visit.db),
    ]);
    if (!shown) noSuch(`release ${serial}`);
    const { stable, candidate } = shown.release;
    const signed = await signersOfRelease(shown.envelope, sets);
    const changes = diffPolicies(before?.policy, stable);
    return {
      title: `Release ${serial}`,
      parent: { label: 'Policy', href: '/policy' },
      lead: (
        <Meta items={[<Fate shown={shown} newest={fleet?.serial ?? serial} />, <Time at={shown.publishedAt} full />]} />
      ),
      body: (
        <>
          <div class="columns">
            <Stated provenance={shown.release.provenance} />
            <SignedBy signed={signed} />
          </div>
          {shown.rollout && <RolloutCard rollout={shown.rollout} />}
          {candidate && (
            <Card
              title={
                shown.rollout?.state === 'halted'
                  ? 'What the candidate would have changed'
                  : 'What the candidate changes'
              }
            >
              <Diff changes={diffPolicies(stable, candidate)} />
            </Card>
          )}
          {(!candidate || changes.length > 0) && (
            <Card title={before ? `Changes since release ${before.serial}` : 'What it holds'}>
              <Diff changes={changes} />
            </Card>
          )}
        </>
      ),
    };
  },
);
