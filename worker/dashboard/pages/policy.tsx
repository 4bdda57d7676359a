import * as v from 'valibot';
import { queryOf, ReleasesQuery } from '../../../schema/api.ts';
import { diffPolicies } from '../../../schema/policy-diff.ts';
import { describeStage, Rollout } from '../../../schema/rollout.ts';
import { findFleet } from '../../store/fleet.ts';
import { provenanceOfReleases } from '../../store/provenance.ts';
import { listReleases } from '../../store/releases.ts';
import { listRollouts } from '../../store/rollouts.ts';
import { type Form, numberIn } from '../form.ts';
import { releaseLink } from '../links.ts';
import { page } from '../page.ts';
import { Card } from '../parts/blocks.tsx';
import { Diff } from '../parts/diff.tsx';
import { Confirm, Field } from '../parts/forms.tsx';
import { NoPolicy, PolicySummary, PolicyTabs } from '../parts/policy.tsx';
import { StatedLine } from '../parts/provenance.tsx';
import { Cohorts, Progress, RolloutState, Stages } from '../parts/rollout.tsx';
import { Pager, Table } from '../parts/table.tsx';
import { Badge, Time } from '../parts/text.tsx';
import { readPublished } from '../published.ts';

const PATH = '/policy';
const RELEASES_A_PAGE = 20;

export const advanceRollout: Form = {
  path: '/policy/rollouts/:serial/advance',
  calls: 'POST /rollouts/:serial/advance',
  page: PATH,
  body: ({ from }) => ({ from: numberIn(from) }),
  done(answer) {
    const { serial, state, stage, stages } = v.parse(Rollout, answer);
    const reached = state === 'complete' ? 'is complete' : `is now at stage ${stage + 1} of ${stages.length}`;
    return `The rollout of release ${serial} ${reached}. Devices follow at their next poll.`;
  },
};

export const haltRollout: Form = {
  path: '/policy/rollouts/:serial/halt',
  calls: 'POST /rollouts/:serial/halt',
  page: PATH,
  body: ({ reason }) => ({ reason }),
  done: (_, { params }) =>
    `Halted the rollout of release ${params.serial}. Devices return to stable at their next poll.`,
};

function Controls({ rollout: { serial, state, stage, stages } }: { rollout: Rollout }) {
  const next = stages[stage + 1];
  const step = next ? `Advance to ${describeStage(next)}` : 'Complete';
  return (
    <div class="buttons">
      {state !== 'halted' && (
        <Confirm form={haltRollout} params={{ serial }} tone="danger" label="Halt" question="Halt this rollout?">
          <p>Every device returns to the stable policy. To try again, you publish again.</p>
          <Field label="Reason (optional)" name="reason" maxlength={1000} />
        </Confirm>
      )}
      {state === 'running' && (
        <Confirm form={advanceRollout} params={{ serial }} label={step} question={`${step} now?`}>
          <p>This does not wait for the stage's time or its evidence.</p>
          <input type="hidden" name="from" value={stage} />
        </Confirm>
      )}
    </div>
  );
}

export const RolloutCard = ({ rollout, isNewest }: { rollout: Rollout; isNewest?: boolean }) => (
  <Card title={`Rollout of release ${rollout.serial}`} aside={<RolloutState rollout={rollout} />}>
    <div class="halves">
      <div class="padded">
        <Stages rollout={rollout} />
        <Progress rollout={rollout} />
        {isNewest && <Controls rollout={rollout} />}
      </div>
      {rollout.evidence && <Cohorts evidence={rollout.evidence} />}
    </div>
  </Card>
);

export const policy = page(
  { path: PATH, access: 'viewer', query: queryOf({ cursor: ReleasesQuery.entries.cursor }) },
  async (visit) => {
    const { db } = visit;
    const query = { ...visit.query, limit: RELEASES_A_PAGE };
    const [fleet, releases, rollouts] = await Promise.all([
      findFleet(db),
      listReleases(db, query),
      listRollouts(db, query),
    ]);
    const newest = fleet && (await readPublished(visit, fleet.serial));
    const heading = { title: 'Policy', tools: <PolicyTabs current={PATH} /> };
    if (!newest) return { ...heading, body: <NoPolicy /> };
    const { rollout, release } = newest;
    const stated = await provenanceOfReleases(
      db,
      releases.items.map(({ serial }) => serial),
    );
    return {
      ...heading,
      lead: <PolicySummary policy={newest.policy} />,
      body: (
        <>
          {rollout && <RolloutCard rollout={rollout} isNewest />}
          {release.candidate && rollout?.state === 'running' && (
            <Card title="What the candidate changes">
              <Diff changes={diffPolicies(release.stable, release.candidate)} />
            </Card>
          )}
          <Card title="Releases">
            <Table
              rows={releases.items}
              columns={[
                {
                  label: 'Release',
                  kind: 'main',
                  cell: ({ serial }) => (
                    <>
                      <a class="line" href={releaseLink(serial)}>
                        <b>Release {serial}</b> {serial === newest.serial && <Badge>Newest</Badge>}
                      </a>
                      <StatedLine provenance={stated.get(serial)} />
                    </>
                  ),
                },
                {
                  label: 'Rollout',
                  cell: ({ serial }) => {
                    const staged = rollouts.items.find((one) => one.serial === serial);
                    return staged ? <RolloutState rollout={staged} /> : <span class="muted">All at once</span>;
                  },
                },
                { label: 'Published', cell: ({ published_at }) => <Time at={published_at} /> },
              ]}
            />
          </Card>
          <Pager next={releases.next} />
        </>
      ),
    };
  },
);
