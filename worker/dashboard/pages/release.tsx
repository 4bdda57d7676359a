import { diffPolicies } from '../../../schema/policy-diff.ts';
import { noSuch } from '../../errors.ts';
import { SerialParams } from '../../routes/releases.ts';
import { findFleet } from '../../store/fleet.ts';
import { releaseLink } from '../links.ts';
import { page } from '../page.ts';
import { Card } from '../parts/blocks.tsx';
import { Diff } from '../parts/diff.tsx';
import { PolicySummary } from '../parts/policy.tsx';
import { Badge, Meta, Time } from '../parts/text.tsx';
import { type Published, readPublished } from '../published.ts';
import { RolloutCard } from './policy.tsx';

/** A policy's mode is shown only while the whole fleet is given that policy. */
function Fate({ shown: { serial, rollout, policy }, newest }: { shown: Published; newest: number }) {
  if (serial < newest) {
    return (
      <Meta
        items={[<Badge>No longer served</Badge>, <a href={releaseLink(newest)}>Release {newest} is the newest</a>]}
      />
    );
  }
  if (rollout?.state === 'halted') {
    return (
      <Meta items={[<Badge tone="bad">Halted</Badge>, 'Devices are given the stable policy, not this candidate']} />
    );
  }
  if (rollout?.state === 'running') {
    return (
      <Meta
        items={[<Badge tone="info">Rolling out</Badge>, `Stage ${rollout.stage + 1} of ${rollout.stages.length}`]}
      />
    );
  }
  return <PolicySummary policy={policy} />;
}

export const release = page(
  { path: '/policy/releases/:serial', access: 'viewer', params: SerialParams },
  async (visit) => {
    const { serial } = visit.params;
    const [shown, before, fleet] = await Promise.all([
      readPublished(visit, serial),
      readPublished(visit, serial - 1),
      findFleet(visit.db),
    ]);
    if (!shown) noSuch(`release ${serial}`);
    const { stable, candidate } = shown.release;
    const changes = diffPolicies(before?.policy, stable);
    return {
      title: `Release ${serial}`,
      parent: { label: 'Policy', href: '/policy' },
      lead: (
        <Meta items={[<Fate shown={shown} newest={fleet?.serial ?? serial} />, <Time at={shown.publishedAt} full />]} />
      ),
      body: (
        <>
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
