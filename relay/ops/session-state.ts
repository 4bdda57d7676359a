import * as v from 'valibot';
import type { Requests, Situation } from '../engine/op.ts';

export interface SessionState<Value> {
  key: string;
  /** From what the store holds. Anything of another shape counts as nothing stored. */
  parse(stored: unknown): Value;
  /** As last committed: this event's own updates are not in it. */
  get(context: Pick<Situation, 'recall'>): Value;
  update(context: Pick<Requests, 'remember'>, change: (value: Value) => Value): void;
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
  };
}
