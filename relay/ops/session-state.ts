import * as v from 'valibot';
import { cached } from '../base/cached.ts';
import { sha256 } from '../base/hash.ts';
import type { OpContext, Requests, Situation } from '../engine/op.ts';

export interface SessionState<Value> {
  key: string;
  /** From what the store holds. Anything of another shape counts as nothing stored. */
  parse(stored: unknown): Value;
  /** As last committed: this event's own updates are not in it. */
  get(context: Pick<Situation, 'recall'>): Value;
  update(context: Pick<Requests, 'remember'>, change: (value: Value) => Value): void;
  /** Back to the initial value. It writes nothing when that is what is stored. */
  reset(context: Pick<Situation, 'recall'> & Pick<Requests, 'remember'>): void;
}

/** One typed value for each session. A lead and its subagents share it. Never change a value in place. */
export function sessionState<Schema extends v.GenericSchema>(
  key: string,
  schema: Schema,
  initial: v.InferOutput<Schema>,
): SessionState<v.InferOutput<Schema>> {
  function parse(stored: unknown): v.InferOutput<Schema> {
    const parsed = v.safeParse(schema, stored);
    return parsed.success ? parsed.output : initial;
  }
  return {
    key,
    parse,
    get: (context) => parse(context.recall(key)),
    update: (context, change) => context.remember(key, (stored) => change(parse(stored))),
    reset(context) {
      if (context.recall(key)) context.remember(key, () => null);
    },
  };
}

/** Counts the holds of a turn. Suppressed holds are counted separately, so that they do not use up the limit. */
export function holdCounter(key: string): Pick<SessionState<unknown>, 'reset'> & {
  /** This hold's number, or undefined when `most` have been taken. */
  take(context: OpContext<unknown>, most: number): number | undefined;
} {
  const state = sessionState(key, v.object({ real: v.number(), suppressed: v.number() }), { real: 0, suppressed: 0 });
  return {
    reset: state.reset,
    take(context, most) {
      const kind = context.enforced ? 'real' : 'suppressed';
      const taken = state.get(context)[kind];
      if (taken >= most) return undefined;
      state.update(context, (counts) => ({ ...counts, [kind]: counts[kind] + 1 }));
      return taken + 1;
    },
  };
}

/** In the `record` phase, says whether the event is a user's prompt that reaches the model. */
export const startsTurn = ({ event, outcome }: OpContext<unknown>): boolean =>
  event.kind === 'prompt' && !outcome.verdict && outcome.answer === undefined;

/** Works a thing out once for each event, however many ops and phases ask. */
export function perEvent<Context extends Situation, Value>(work: (context: Context) => Value): typeof work {
  const known = new WeakMap<object, Value>();
  return (context) => cached(known, context.event, () => work(context));
}

export { cached };

/** Lets state remember a text without storing it. */
export const digestOf = (text: string): string => sha256(text.trim());
