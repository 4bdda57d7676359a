// The keys that look at what the session has done. engine/rule-memory.ts answers their questions.
import { listed, type Match } from '../../schema/match.ts';
import type { Indicator } from '../../schema/ops/indicators.ts';
import type { KeyTest } from './key-tests.ts';

/** What a session has done before a step of a call, given by its index. Both throw if that cannot be read. */
export interface Memory {
  hasRun(after: Match, step: number): boolean;
  holds(indicator: Indicator, step: number): boolean;
}

/** Lets changed copies of a call's steps be judged as if each stood in its original's place. */
export const movedSteps = (memory: Memory, placeOf: (step: number) => number): Memory => ({
  hasRun: (after, step) => memory.hasRun(after, placeOf(step)),
  holds: (indicator, step) => memory.holds(indicator, placeOf(step)),
});

export const afterTest =
  (earlier: Match | Match[]): KeyTest =>
  ({ subject: { memory }, index }) =>
    listed(earlier).some((after) => memory?.hasRun(after, index)) && 'after what the rule watches for';

export const stateTest =
  (indicators: Indicator | Indicator[]): KeyTest =>
  ({ subject: { memory }, index }) => {
    const held = listed(indicators).find((indicator) => memory?.holds(indicator, index));
    return held !== undefined && `${held} holds`;
  };
