import * as v from 'valibot';
import { GAPS } from '../../../schema/ops/prompts.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import { plural } from '../../base/text.ts';
import type { Objection, Op, OpContext } from '../../engine/op.ts';
import { completionSettings, describeUnmet, gatherEvidence, standingOf } from '../completion/index.ts';
import { holdCounter, sessionState, startsTurn } from '../session-state.ts';
import { blockOnce, scoresOf } from './scores.ts';

export { blockOnce, describeGaps, type Scores, scoresOf } from './scores.ts';

type Settings = SettingsOf<'prompt_gate'>;
type Context = OpContext<Settings>;

/** The turn's prompt asked to run until done. */
const looping = sessionState('prompt_gate.looping', v.boolean(), false);
const rounds = holdCounter('prompt_gate.rounds');

const mayLoop = ({ loop, strict }: Settings): boolean => loop ?? strict;

async function keepGoing(context: Context): Promise<Objection | undefined> {
  const { max_loops } = context.settings;
  const { unmet } = await standingOf(context);
  const round = unmet.length > 0 && rounds.take(context, max_loops);
  if (round) {
    return {
      action: 'hold',
      reason: `The user asked for this to run until done, and ${describeUnmet(unmet)}.`,
      evidence: unmet.join(', '),
      instead: `Go on with the work. This is continuation ${round} of at most ${max_loops}.`,
    };
  }
  looping.reset(context);
  if (unmet.length > 0) context.notify(`Holdgate: loop mode has reached its cap, and ${describeUnmet(unmet)}.`);
  return undefined;
}

export const promptGate: Op<Settings> = {
  name: 'prompt_gate',
  skipsToolCalls: true,
  async gate(context) {
    const { event, settings } = context;
    if (event.kind === 'stop') return !event.backgroundAgents && looping.get(context) ? keepGoing(context) : undefined;
    const scores = settings.strict ? await scoresOf(context) : undefined;
    if (!scores || scores.complexity < settings.threshold || scores.open?.length !== GAPS.length) return undefined;
    return blockOnce(context, 'The request is for complex work.', scores);
  },
  async inject(context) {
    const { settings, enforced } = context;
    const scores = await scoresOf(context);
    if (!scores) return undefined;
    const lines =
      scores.complexity >= settings.threshold ? [`The team's workflow for complex work: ${settings.workflow}`] : [];
    if (scores.until_done) {
      const required = completionSettings(context).require.join(', ') || 'none';
      lines.push(`This is a request to run until done. The indicators that say it is done: ${required}.`);
      if (enforced && mayLoop(settings)) {
        lines.push(
          `Loop mode is on: until they hold, the session is continued up to ${plural(settings.max_loops, 'time')}.`,
        );
      }
    }
    return lines.join('\n');
  },
  async record(context) {
    const { event, ops, settings } = context;
    if (!mayLoop(settings)) return;
    if (!ops.completion && (event.kind === 'prompt' || event.kind === 'tool_result')) gatherEvidence(context);
    if (!startsTurn(context)) return;
    rounds.reset(context);
    if ((await scoresOf(context))?.until_done) looping.update(context, () => true);
    else looping.reset(context);
  },
};
