import * as v from 'valibot';
import { Duration, durationMs } from '../common.ts';
import { optional } from '../match.ts';
import { Argv, between, opSettings, prose, setting, strict } from './common.ts';

const RANGE = 'Expected a number from 0 to 1';
const Score = v.pipe(v.number(RANGE), v.minValue(0, RANGE), v.maxValue(1, RANGE));

export const GAPS = ['scope', 'limits', 'verification'] as const;

/** What the scorer gives, and what a judge prints. */
export const PromptScores = v.object({
  complexity: Score,
  ambiguity: Score,
  until_done: v.boolean(),
  /** What the prompt leaves open. */
  open: v.optional(v.array(v.picklist(GAPS))),
});
export type PromptScores = v.InferOutput<typeof PromptScores>;

const Phrases = v.array(prose(100));

const Words = v.strictObject({
  work: optional(Phrases, 'Verbs that ask for a change.'),
  complex: optional(Phrases, 'Words that make work complex by themselves.'),
  broad: optional(Phrases, 'Words that widen it.'),
  simple: optional(Phrases, 'Signs of small work.'),
  vague: optional(Phrases, 'Words that leave the goal open.'),
  limits: optional(Phrases, 'Words that set a limit.'),
  verification: optional(Phrases, 'Words that say how the result is checked.'),
  until_done: optional(Phrases, 'Requests to run until the work is done.'),
});
export type Words = v.InferOutput<typeof Words>;

/** Both ops share one scorer and either may set these. A default in one would override the other's setting. */
export const SCORER = {
  words: optional(Words, "Lists that replace the scorer's own. A final * stands for any ending."),
  judge: optional(Argv, 'A program that gets the prompt on stdin and prints the scores as JSON.'),
  judge_timeout: optional(
    v.pipe(
      Duration,
      v.check((duration) => !(durationMs(duration) > 8000), 'It is at most 8s'),
    ),
    'How long the judge may take. The default is 3s.',
  ),
};

const WORKFLOW =
  'Work of this size starts with a short plan, goes in steps that are each checked, and ends with a test run.';

export const PromptGate = opSettings("Gives the team's workflow to complex work, and can run it until done.", {
  threshold: setting(Score, 0.5, 'The complexity from which a prompt gets the workflow.'),
  workflow: setting(prose(4000), WORKFLOW, 'How the team does complex work, stated as fact.'),
  strict: strict('Blocks a complex prompt that gives no scope, limit or verification. It also turns on loop.'),
  loop: optional(v.boolean(), 'Whether a request to run until done holds the session until the indicators hold.'),
  max_loops: setting(between(1, 100), 5, 'How often one such request is made to continue.'),
  ...SCORER,
});

export const IntentBrief = opSettings('Says what a vague request leaves open.', {
  threshold: setting(Score, 0.5, 'The ambiguity from which a prompt is vague.'),
  strict: strict('Blocks a vague prompt.'),
  ...SCORER,
});
