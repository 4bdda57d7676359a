import { durationText } from '../../schema/common.ts';
import { type CohortEvidence, describeStage, type Evidence, type Rollout } from '../../schema/rollout.ts';
import { ago, plural, table } from '../base/text.ts';

function evidenceLines({ candidate, stable }: Evidence): string[] {
  const row = (name: string, { devices, calls, refused, errors }: CohortEvidence): string[] => [
    name,
    String(devices),
    String(calls),
    ...[refused, errors].map(({ count, standing_out }) =>
      calls > 0 ? `${((100 * count) / calls).toFixed(2)}% (${standing_out} stand out)` : '-',
    ),
  ];
  if (candidate.devices + stable.devices === 0) return [];
  return [
    '',
    ...table([['', 'DEVICES', 'CALLS', 'REFUSED', 'ERRORS'], row('candidate', candidate), row('stable', stable)]),
  ];
}

function outlook({ state, halt, waiting_for }: Rollout): string[] {
  if (halt) return [`Halted by ${halt.by}: ${halt.reason}`, 'Devices return to stable at their next poll.'];
  if (state === 'complete')
    return ['Every device gets the candidate. `holdgate fleet rollout finish` signs it as stable.'];
  if (state === 'replaced') return ['A later release took its place.'];
  return waiting_for.length > 0
    ? ['Waiting:', ...waiting_for.map((line) => `  ${line}`)]
    : ['It moves on within a minute.'];
}

export function rolloutLines(rollout: Rollout): string[] {
  const { serial, state, stage, stages, evidence } = rollout;
  const path = stages.map((one, index) => (index === stage ? `[${describeStage(one)}]` : describeStage(one)));
  return [
    `Rollout of release ${serial}: ${state}. Started by ${rollout.started_by}, ${ago(rollout.started_at)}.`,
    `Stage ${stage + 1} of ${stages.length}, with ${plural(rollout.stage_devices, 'device')}: ${path.join(' > ')}, each for at least ${durationText(1000 * rollout.stage_seconds)}.`,
    ...outlook(rollout),
    ...(evidence ? evidenceLines(evidence) : []),
  ];
}
