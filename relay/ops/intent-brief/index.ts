import type { SettingsOf } from '../../../schema/ops.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import { blockOnce, describeGaps, type Scores, scoresOf } from '../prompt-gate/index.ts';

type Settings = SettingsOf<'intent_brief'>;

async function ifVague(context: OpContext<Settings>): Promise<Scores | undefined> {
  const scores = await scoresOf(context);
  return scores && scores.ambiguity >= context.settings.threshold ? scores : undefined;
}

export const intentBrief: Op<Settings> = {
  name: 'intent_brief',
  skipsToolCalls: true,
  async gate(context) {
    const scores = context.settings.strict ? await ifVague(context) : undefined;
    return scores && blockOnce(context, 'The request is vague.', scores);
  },
  async inject(context) {
    const scores = await ifVague(context);
    return (
      scores &&
      `Taken alone, this request leaves open ${describeGaps(scores)}. Where the conversation does not settle that, ` +
        "this team's practice is a short brief of the assumptions, or a question, before any change."
    );
  },
};
