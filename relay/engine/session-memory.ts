// Reads and updates what each policy remembers of a real session. A lead and its subagents share it.
import * as v from 'valibot';
import { Conflict, messageOf } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import type { Changes } from './changes.ts';
import type { Event, Verdict } from './event.ts';
import { completionSettings, type Evidence, isTreeClean, shownByCall } from './indicators.ts';
import { type ActiveLayer, isActive } from './layer.ts';
import { stepsSeenBy } from './layer-steps.ts';
import type { Situation } from './op.ts';
import {
  type Judged,
  NOTHING_REMEMBERED,
  type Past,
  planOf,
  Remembered,
  usedOf,
  usesMemory,
  withTrace,
} from './rule-memory.ts';
import { judgeRules } from './rules-gate.ts';
import type { Violation } from './violation.ts';

/** A call that a person turns down sends no event, so only the latest ones are kept. */
const MAX_ASKED = 50;

/** Each layer has its own memory, so that a repository's policy cannot write to the fleet's. */
const keyOf = ({ name }: ActiveLayer): string => `rules.memory.${name}`;

function parse(stored: unknown): Remembered {
  const parsed = v.safeParse(Remembered, stored ?? NOTHING_REMEMBERED);
  if (!parsed.success) throw new Error('it is not in the expected form');
  return parsed.output;
}

/** The same for a call and its result. A person may edit the input while approving, so the agent's id comes first. */
const callOf = (event: Event): string =>
  'call' in event ? sha256(JSON.stringify([event.call.tool, event.toolUseId ?? event.call.actions]), 'base64url') : '';

export class SessionMemory {
  readonly #situation: Situation;
  readonly #read = new Map<ActiveLayer, Remembered>();
  readonly #trees = new Map<ActiveLayer, boolean | undefined>();
  readonly #traces = new Map<ActiveLayer, NonNullable<Judged['trace']>>();

  constructor(situation: Situation) {
    this.#situation = situation;
  }

  pastOf = (layer: ActiveLayer): Past => ({
    remembered: () => this.#remembered(layer),
    isTreeClean: () => {
      if (!this.#trees.has(layer)) this.#trees.set(layer, undefined);
      return this.#trees.get(layer) === true;
    },
  });

  /** Only git knows whether the tree is clean. It is run, and the rules are judged again, only if one of them asks. */
  async judge(): Promise<Violation[]> {
    const situation = { ...this.#situation, pastOf: this.pastOf };
    const violations = judgeRules(situation, { traces: this.#traces });
    if (this.#trees.size === 0) return violations;
    for (const layer of this.#trees.keys()) {
      this.#trees.set(layer, await isTreeClean(situation, completionSettings(layer.policy).tree_ignore));
    }
    this.#traces.clear();
    return judgeRules(situation, { traces: this.#traces });
  }

  /** Asks for what the event adds to be stored. */
  keep(verdict: Verdict | undefined, changes: Changes): void {
    if (verdict?.action !== 'deny') {
      for (const [layer, trace] of this.#traces) this.#keepTrace(layer, trace, verdict?.action === 'ask', changes);
    }
    const { event, layers } = this.#situation;
    if (event.kind !== 'tool_result' && event.kind !== 'prompt' && (event.kind !== 'stop' || verdict)) return;
    for (const layer of layers.filter(isActive).filter(({ policy }) => usesMemory(policy))) {
      try {
        if (event.kind === 'tool_result') this.#keepResult(layer, event, changes);
        else this.#releasePlaces(layer, changes);
      } catch (error) {
        changes.opFailures.push({ op: 'rules', problem: messageOf(error) });
      }
    }
  }

  #remembered(layer: ActiveLayer): Remembered {
    if (this.#situation.cannotRemember) throw new Error("The session's memory cannot be written.");
    try {
      const remembered = this.#read.get(layer) ?? parse(this.#situation.recall(keyOf(layer)));
      this.#read.set(layer, remembered);
      return remembered;
    } catch (error) {
      throw new Error(`The session's memory cannot be read: ${messageOf(error)}`);
    }
  }

  #keepTrace(
    layer: ActiveLayer,
    { within, ...trace }: NonNullable<Judged['trace']>,
    asks: boolean,
    changes: Changes,
  ): void {
    changes.isBinding = true;
    changes.remember(keyOf(layer), (stored) => {
      const earlier = parse(stored);
      const counted = withTrace(earlier, trace);
      // This runs inside the commit, so of several parallel calls only those that fit get through.
      if (within.some(({ id, limit = 0 }) => usedOf(counted, id) > limit)) throw new Conflict();
      if (!asks) return counted;
      const waiting = { ...trace, call: callOf(this.#situation.event), holds: within.map(({ id }) => id) };
      return { ...earlier, asked: [...earlier.asked, waiting].slice(-MAX_ASKED) };
    });
  }

  /** A result shows that a call which was asked about has run, and how its tests went. */
  #keepResult(layer: ActiveLayer, event: Event & { kind: 'tool_result' }, changes: Changes): void {
    const shown = planOf(layer.policy).usesState ? this.#shownBy(layer, event) : {};
    const known = this.#remembered(layer);
    const call = known.asked.length > 0 ? callOf(event) : undefined;
    if (Object.keys(shown).length === 0 && !known.asked.some((one) => one.call === call)) return;
    changes.remember(keyOf(layer), (stored) => {
      const earlier = parse(stored);
      const approved = earlier.asked.findLast((one) => one.call === call);
      return {
        ...(approved ? withTrace(earlier, approved) : earlier),
        shown: { ...earlier.shown, ...shown },
        asked: earlier.asked.filter((one) => one !== approved),
      };
    });
  }

  #shownBy(layer: ActiveLayer, event: Event & { kind: 'tool_result' }): Evidence {
    const { world } = this.#situation;
    try {
      const subject = { actor: event.actor, world, call: event.call, steps: stepsSeenBy(layer, this.#situation) };
      return shownByCall(subject, completionSettings(layer.policy), event);
    } catch {
      // A call that cannot be analysed may have changed code.
      return { tests: false };
    }
  }

  /** A call that is still unanswered when the turn ends was turned down. Should its result come after all, it counts. */
  #releasePlaces(layer: ActiveLayer, changes: Changes): void {
    if (!this.#remembered(layer).asked.some(({ holds }) => holds.length > 0)) return;
    changes.remember(keyOf(layer), (stored) => {
      const earlier = parse(stored);
      return { ...earlier, asked: earlier.asked.map((one) => ({ ...one, holds: [] })) };
    });
  }
}
