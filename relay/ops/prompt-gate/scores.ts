// The scores that `prompt_gate` and `intent_brief` share: the judge's if there is one, and else the scorer's.
import * as v from 'valibot';
import { describeIssues, durationMs } from '../../../schema/common.ts';
import { PromptScores } from '../../../schema/ops/prompts.ts';
import type { Objection, OpContext } from '../../engine/op.ts';
import { isInstant } from '../instant-answers/index.ts';
import { digestOf, perEvent, sessionState } from '../session-state.ts';
import { scorePrompt } from './scorer.ts';

type Context = OpContext<unknown>;
export type Scores = Required<PromptScores>;

/** A judge that is itself an agent fires hooks, which must not call the judge again. */
const JUDGE = 'holdgate-judge';
const Judgement = v.pipe(v.string(), v.parseJson(undefined, 'it printed no JSON'), PromptScores);

const GAPS = {
  scope: 'its scope (which files or behaviour)',
  limits: 'its limits (what must not change)',
  verification: 'its verification (how the result is checked)',
};

export const describeGaps = ({ open }: Scores): string => open?.map((gap) => GAPS[gap]).join(', ') || 'its goal';

/** Undefined for anything but a request that a person typed. */
export const scoresOf = perEvent(async (context: Context): Promise<Scores | undefined> => {
  const { event, ops, services } = context;
  if (event.kind !== 'prompt' || /^\/[\w:-]+(?:\s|$)/.test(event.prompt) || isInstant(context)) return undefined;
  if (services.env.HOLDGATE_EXECUTOR === JUDGE) return undefined;
  const { words, judge, judge_timeout = '3s' } = { ...ops.intent_brief, ...ops.prompt_gate };
  const scored = scorePrompt(event.prompt, words);
  if (!judge) return scored;

  const options = { input: event.prompt, timeoutMs: durationMs(judge_timeout), env: { HOLDGATE_EXECUTOR: JUDGE } };
  const { code, stdout, problem } = await services.run(judge, options);
  const judged = v.safeParse(Judgement, stdout);
  if (code === 0 && judged.success) return { ...scored, ...judged.output };
  const cause = code === 0 && judged.issues ? describeIssues(judged.issues) : (problem ?? `it ended with ${code}`);
  context.write((store) => store.noteFailure('judge', `The scorer stood in, because ${cause}`));
  return scored;
});

const lastBlocked = sessionState('prompt.blocked', v.string(), '');

/** The scores are only a guess, so the same prompt passes when the user sends it again. */
export function blockOnce(context: Context, reason: string, scores: Scores): Objection | undefined {
  const digest = context.event.kind === 'prompt' ? digestOf(context.event.prompt) : '';
  if (lastBlocked.get(context) === digest) return undefined;
  lastBlocked.update(context, () => digest);
  return {
    action: 'deny',
    reason: `${reason} It leaves open ${describeGaps(scores)}.`,
    evidence: `complexity ${scores.complexity}, ambiguity ${scores.ambiguity}`,
    instead: 'Add that to the prompt, or send it again unchanged.',
  };
}
