import type { SettingsOf } from '../../../schema/ops.ts';
import type { Stopping } from '../../engine/event.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import { holdCounter, startsTurn } from '../session-state.ts';
import { describeUnmet, gatherEvidence, sinceLastEdit, standingOf } from './indicators.ts';

export { completionSettings } from '../../engine/indicators.ts';
export { describeUnmet, gatherEvidence, standingOf } from './indicators.ts';

type Settings = SettingsOf<'completion'>;

const continues = holdCounter('completion.continues');

const signalsExit = ({ lastMessage = '' }: Stopping, context: OpContext<Settings>): boolean =>
  lastMessage.toLowerCase().includes(context.settings.exit_signal.toLowerCase()) ||
  sinceLastEdit.get(context).signalled === true;

export const completion: Op<Settings> = {
  name: 'completion',
  skipsToolCalls: true,
  async gate(context) {
    const { event, settings } = context;
    if (event.kind !== 'stop' || !settings.strict || event.backgroundAgents || signalsExit(event, context)) return;
    const { changedCode, unmet } = await standingOf(context);
    if (!changedCode || unmet.length === 0 || !continues.take(context, settings.max_continues)) return undefined;
    return {
      action: 'hold',
      reason: `This turn changed code and is not complete: ${describeUnmet(unmet)}.`,
      evidence: unmet.join(', '),
      instead: `Finish what is missing. If that cannot be done, say why and end the reply with "${settings.exit_signal}".`,
    };
  },
  async record(context) {
    const { event, settings, outcome } = context;
    gatherEvidence(context);
    if (startsTurn(context)) continues.reset(context);
    if (event.kind !== 'stop') return;
    const { changedCode, indicators, unmet } = await standingOf(context);
    const signalled = signalsExit(event, context);
    const reported = JSON.stringify(indicators);
    const isNews = reported !== sinceLastEdit.get(context).reported;
    const endsWork = changedCode && isNews && !outcome.verdict && !event.backgroundAgents;
    if (changedCode) sinceLastEdit.update(context, (said) => ({ ...said, signalled, ...(endsWork && { reported }) }));
    context.record(
      { kind: 'completion', changed_code: changedCode, indicators, unmet, exit_signal: signalled },
      { upload: settings.upload && endsWork },
    );
    if (endsWork && unmet.length > 0) context.notify(`Holdgate: this turn changed code, and ${describeUnmet(unmet)}.`);
  },
};
