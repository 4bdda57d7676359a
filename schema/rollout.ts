// Moving devices to a release's candidate in stages.
import * as v from 'valibot';
import { queryOf } from './api.ts';
import { Count, TeamName, Timestamp, text } from './common.ts';
import type { CompiledPolicy } from './policy.ts';
import type { Release } from './release.ts';
import { Envelope } from './signing.ts';

const MAX_STAGES = 20;
const PERCENT_HINT = 'A percentage is above 0 and at most 100';

export const Percent = v.pipe(v.number(), v.gtValue(0, PERCENT_HINT), v.maxValue(100, PERCENT_HINT));

export const Stage = v.union(
  [v.object({ percent: Percent }), v.object({ team: TeamName })],
  'A stage is a percentage above 0 and at most 100, or a team',
);
export type Stage = v.InferOutput<typeof Stage>;

export const describeStage = (stage: Stage): string => ('team' in stage ? `team ${stage.team}` : `${stage.percent}%`);

function percentagesRise(stages: Stage[]): boolean {
  const percents = stages.flatMap((stage) => ('percent' in stage ? [stage.percent] : []));
  return percents.every((percent, index) => percent > (percents[index - 1] ?? 0));
}

export const Stages = v.pipe(
  v.array(Stage),
  v.maxLength(MAX_STAGES, `A rollout has at most ${MAX_STAGES} stages`),
  v.check(percentagesRise, 'Each percentage must be above the one before'),
  v.check((stages) => stages.map(describeStage).at(-1) === '100%', 'The last stage must be 100'),
);

export const RolloutPlan = v.object({
  stages: Stages,
  /** The least time in each stage. */
  stage_seconds: v.optional(v.pipe(Count, v.minValue(1), v.maxValue(30 * 86_400, 'A stage lasts at most 30d')), 3600),
  /** The least size of a stage. By default ten, or half of a smaller fleet. */
  min_devices: v.optional(v.pipe(Count, v.minValue(1))),
  /** By how many percentage points a device's rate of refusals may exceed the usual one. */
  tolerance: v.optional(Percent, 1),
});
export type RolloutPlan = v.InferOutput<typeof RolloutPlan>;

/** POST /releases. A release with a candidate comes with a plan, and no other does. */
export const PublishRequest = v.object({ ...Envelope.entries, rollout: v.optional(RolloutPlan) });

const Measure = v.object({ count: v.number(), standing_out: Count });

const CohortEvidence = v.object({
  /** The devices that have reported calls under this variant, out of a sample in a large fleet. */
  devices: Count,
  /** How many of those devices made enough calls to count as evidence. */
  witnesses: Count,
  calls: v.number(),
  refused: Measure,
  errors: Measure,
});
export type CohortEvidence = v.InferOutput<typeof CohortEvidence>;

export const Evidence = v.object({
  stable: CohortEvidence,
  candidate: CohortEvidence,
  /** `doubtful` keeps a rollout in its stage, and `worse` halts it. */
  verdict: v.picklist(['fine', 'doubtful', 'worse']),
  /** The reason for a `doubtful` or `worse` result. */
  finding: v.nullable(v.string()),
});
export type Evidence = v.InferOutput<typeof Evidence>;

/** `replaced`: another release was published while it ran. */
export const ROLLOUT_STATES = ['running', 'complete', 'halted', 'replaced'] as const;

/** An item of GET /rollouts. */
export const Rollout = v.object({
  serial: Count,
  state: v.picklist(ROLLOUT_STATES),
  ...RolloutPlan.entries,
  min_devices: Count,
  /** An index into `stages`. */
  stage: Count,
  /** How many devices the stage took in when it began. */
  stage_devices: Count,
  stage_started_at: Timestamp,
  started_at: Timestamp,
  started_by: v.string(),
  ended_at: v.nullable(Timestamp),
  halt: v.nullable(v.object({ by: v.string(), reason: v.string() })),
  /** Up to date for a running rollout that is read alone; otherwise as at its last change. */
  evidence: v.nullable(Evidence),
  /** What keeps a running rollout in its stage, in sentences. Filled when it is read alone. */
  waiting_for: v.array(v.string()),
});
export type Rollout = v.InferOutput<typeof Rollout>;

/** POST /rollouts/:serial/advance names the stage to leave, so that two people who advance at once move it once. */
export const AdvanceRequest = v.object({ from: Count });

export const HaltRequest = v.object({ reason: v.optional(text(1000)) });

export const ReadinessQuery = queryOf({
  level: v.pipe(v.string(), v.regex(/^\d{1,9}$/, 'Expected a feature level'), v.transform(Number)),
});

/** Answers GET /readiness. `unknown` devices have not reported their level. */
export const Readiness = v.object({ devices: Count, too_old: Count, unknown: Count });
export type Readiness = v.InferOutput<typeof Readiness>;

/** The policy that the fleet has settled on: the candidate once its rollout is complete, and otherwise stable. */
export const settledPolicy = (release: Release, rollout: Pick<Rollout, 'state'> | undefined): CompiledPolicy =>
  (rollout?.state === 'complete' && release.candidate) || release.stable;
