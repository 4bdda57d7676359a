import { diffPolicies } from '../../../schema/policy-diff.ts';
import { ApiFailure } from '../../errors.ts';
import { SerialParams } from '../../routes/releases.ts';
import { page } from '../page.ts';
import { Card } from '../parts/blocks.tsx';
import { Diff } from '../parts/diff.tsx';
import { PolicySummary } from '../parts/policy.tsx';
import { Meta, Time } from '../parts/text.tsx';
import { readPublished } from '../published.ts';
import { RolloutCard } from './policy.tsx';

export const release = page(
  { path: '/policy/releases/:serial', access: 'viewer', params: SerialParams },
  async (visit) => {
    const { serial } = visit.params;
    const [shown, before] = await Promise.all([readPublished(visit, serial), readPublished(visit, serial - 1)]);
    if (!shown) throw new ApiFailure('not_found', `there is no release ${serial}`);
    const { stable, candidate } = shown.release;
    const changes = diffPolicies(before?.policy, stable);
    return {
      title: `Release ${serial}`,
      parent: { label: 'Policy', href: '/policy' },
      lead: <Meta items={[<PolicySummary policy={candidate ?? stable} />, <Time at={shown.publishedAt} full />]} />,
      body: (
        <>
          {shown.rollout && <RolloutCard rollout={shown.rollout} />}
          {candidate && (
            <Card title="What the candidate changes">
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
