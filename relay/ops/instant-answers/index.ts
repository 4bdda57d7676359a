import { MAX_INSTANT_PROMPT, promptKey } from '../../../schema/ops/context.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import type { Op, OpContext } from '../../engine/op.ts';

type Context = OpContext<unknown>;

const CARDS = ['stats', 'features', 'markers', 'health', 'version'] as const;
export type CardName = (typeof CARDS)[number];

function answerFor({ event, ops }: Context): { text: string } | { card: CardName } | undefined {
  if (event.kind !== 'prompt' || !ops.instant_answers || event.prompt.length > 2 * MAX_INSTANT_PROMPT) return undefined;
  const key = promptKey(event.prompt);
  const own = Object.entries(ops.instant_answers.answers).find(([prompt]) => promptKey(prompt) === key);
  const card = CARDS.find((name) => key === `holdgate ${name}`);
  return own ? { text: own[1] } : card && { card };
}

export const isInstant = (context: Context): boolean => answerFor(context) !== undefined;

export const instantAnswers: Op<SettingsOf<'instant_answers'>> = {
  name: 'instant_answers',
  skipsToolCalls: true,
  async respond(context) {
    const answer = answerFor(context);
    if (!answer || 'text' in answer) return answer?.text;
    return (await import('./cards.ts')).drawCard(answer.card, context);
  },
};
