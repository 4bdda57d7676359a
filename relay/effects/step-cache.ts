// Agents run the same few tasks again and again, and reading a long script costs more than the rest of a hook.
import { type Memo, memo } from '../base/memo.ts';
import { analyse } from './analyse.ts';
import type { ToolCall } from './call.ts';
import type { Step } from './step.ts';
import type { World } from './world.ts';

const LONGEST_COMMAND = 1000;
/** Of all remembered calls together, which bounds the relay's memory. */
const MOST_STEPS = 5000;

type Input = { call: ToolCall; world: World };

/** The steps of recent commands that ran files. Each is used only while all that it looked at on disk is the same. */
export class StepCache {
  readonly #known = new Map<string, Memo<Input, readonly Step[]>>();

  /** Analyses on the first request. Each layer and op asks, so a refusal at a limit is remembered too. */
  lazySteps(call: ToolCall, world: World): () => readonly Step[] {
    let outcome: { steps: readonly Step[] } | { error: unknown } | undefined;
    return () => {
      try {
        outcome ??= { steps: this.#stepsOf(call, world) };
      } catch (error) {
        outcome = { error };
      }
      if ('error' in outcome) throw outcome.error;
      return outcome.steps;
    };
  }

  #stepsOf(call: ToolCall, world: World): readonly Step[] {
    const [action] = call.actions;
    if (action?.kind !== 'shell' || action.command.length > LONGEST_COMMAND) return analyse(call, world);
    const key = `${world.cwd}\0${action.command}`;
    const known = this.#known.get(key);
    this.#known.delete(key);
    const current = known?.holdsFor({ call, world })
      ? known
      : memo({ call, world }, (it) => analyse(it.call, it.world));
    if (current.result.some(({ via }) => via.length > 0)) this.#keep(key, current);
    return current.result;
  }

  /** A map keeps its keys in the order of insertion, so the call that was used longest ago goes first. */
  #keep(key: string, entry: Memo<Input, readonly Step[]>): void {
    this.#known.set(key, entry);
    // A call with few steps still holds the text of its files.
    const weightOf = ({ result }: typeof entry): number => result.length + 100;
    let total = this.#known.values().reduce((sum, one) => sum + weightOf(one), 0);
    for (const [oldest, one] of this.#known) {
      if (total <= MOST_STEPS || oldest === key) break;
      this.#known.delete(oldest);
      total -= weightOf(one);
    }
  }
}
