import { type CohortEvidence, describeStage, type Evidence, type Rollout } from '../../../schema/rollout.ts';
import { capitalised, number, percent, plural, withReadableTimes } from '../words.ts';
import { Table } from './table.tsx';
import { Badge, Time, type Tone, Written } from './text.tsx';

const STATE_TONES: Record<Rollout['state'], Tone> = {
  running: 'info',
  complete: 'good',
  halted: 'bad',
  replaced: 'plain',
};

export const RolloutState = ({ rollout: { state } }: { rollout: Rollout }) => (
  <Badge tone={STATE_TONES[state]}>{capitalised(state)}</Badge>
);

export function Stages({ rollout }: { rollout: Rollout }) {
  const reached = rollout.state === 'complete' ? rollout.stages.length : rollout.stage;
  return (
    <ol class={`stages ${rollout.state}`} aria-label="Stages">
      {rollout.stages.map((stage, index) => (
        <li class={index < reached ? 'done' : undefined} aria-current={index === reached ? 'step' : undefined}>
          {describeStage(stage)}
        </li>
      ))}
    </ol>
  );
}

/** Says which stage a rollout has reached, and what it waits for or why it stopped. */
export function Progress({ rollout }: { rollout: Rollout }) {
  const { state, stage, stages, halt, ended_at } = rollout;
  if (!ended_at) {
    return (
      <>
        <p>
          Stage {stage + 1} of {stages.length} began <Time at={rollout.stage_started_at} />, with{' '}
          {plural(rollout.stage_devices, 'device')} on the candidate.
        </p>
        {rollout.waiting_for.length > 0 && (
          <ul class="reasons">
            {rollout.waiting_for.map((reason) => (
              <li>{withReadableTimes(reason)}</li>
            ))}
          </ul>
        )}
      </>
    );
  }
  return (
    <p>
      {capitalised(state)} <Time at={ended_at} />
      {halt && <Written text={` by ${halt.by}. ${halt.reason}`} />}
    </p>
  );
}

const MEASURES: [string, (cohort: CohortEvidence) => string][] = [
  ['Devices reporting', ({ devices }) => number(devices)],
  ['Calls', ({ calls }) => number(calls)],
  ['Refused, or would be', ({ refused, calls }) => percent(refused.count, calls)],
  ['Errors', ({ errors, calls }) => percent(errors.count, calls)],
];

export const Cohorts = ({ evidence: { stable, candidate } }: { evidence: Evidence }) => (
  <div class="narrow">
    <Table
      rows={MEASURES}
      columns={[
        { label: 'Evidence', kind: 'main', cell: ([label]) => label },
        { label: 'Stable', kind: 'number', cell: ([, measure]) => measure(stable) },
        { label: 'Candidate', kind: 'number', cell: ([, measure]) => measure(candidate) },
      ]}
    />
  </div>
);
