// Where a shell goes next. It may be in several states at once, each of which takes its own way through the code.
import type { Context } from '../analysis.ts';
import { guess, isExact, join, literal, NONE, type Value } from '../value.ts';
import { always, settled } from './missing-files.ts';
import { type Jump, mergeStates, type Scope, statesOf } from './scope.ts';

/** Copies of the states that the shell may be in, which stay as they are while it runs on. */
export const snapshot = (scope: Scope): Scope[] => statesOf(scope).map((state) => ({ ...state, others: NONE }));

export function setStatus(scope: Scope, succeeded: boolean | undefined): void {
  for (const state of [scope, ...scope.others]) {
    state.succeeded = succeeded;
    state.missing = settled(state.missing);
  }
}

/** Parts the states by the last command's status. One whose status is unknown is on both sides. */
export function partByStatus({ scope, analysis }: Context, wanted: boolean): { taken: Scope[]; skipped: Scope[] } {
  const states = snapshot(scope);
  if (states.some(({ succeeded }) => succeeded !== undefined)) analysis.decisions++;
  const side = (status: boolean): Scope[] =>
    states
      .filter(({ succeeded }) => succeeded !== !status)
      .map((state) => ({
        ...state,
        succeeded: status,
        missing: always(state.missing?.[status ? 'ifSucceeded' : 'ifFailed']),
      }));
  return { taken: side(wanted), skipped: side(!wanted) };
}

/** Does the work in each state alone, and keeps only the steps that differ. */
export function inEachState(context: Context, work: (context: Context) => Value): Value {
  const { scope, analysis } = context;
  if (scope.others.length === 0) return work(context);
  const states = statesOf(scope);
  scope.others = NONE;
  const start = analysis.steps.length;
  const outputs = states.map((state) => work({ ...context, scope: state }));
  const distinct = new Map(
    analysis.steps.splice(start).map((step) => [JSON.stringify([step, [...(step.run?.env ?? [])]]), step]),
  );
  for (const step of distinct.values()) analysis.steps.push(step);
  mergeStates(scope, states);
  return join([...new Map(outputs.map((output) => [output.text, output])).values()]);
}

/** Sets this state aside until the end of the loop, function or shell that it leaves. */
export function jump(scope: Scope, kind: Jump['kind'], levels = 1): void {
  for (const state of snapshot(scope)) scope.flow.jumps.push({ kind, levels, state });
  mergeStates(scope, NONE);
}

/** Takes the states that have jumped to here since `flow.jumps` had this length. */
export function arrivals({ flow: { jumps } }: Scope, since: number, kind: Jump['kind']): Scope[] {
  const arrived: Scope[] = [];
  for (const each of jumps.splice(since)) {
    const leavesLoop = kind === 'break' && (each.kind === 'break' || each.kind === 'continue');
    if (each.kind === kind && each.levels === 1) arrived.push(each.state);
    else jumps.push(leavesLoop ? { ...each, levels: each.levels - 1 } : each);
  }
  return arrived;
}

/** Runs a function's body or a sourced file, which `return` leaves. */
export function untilReturn<T>(scope: Scope, work: () => T): T {
  const { flow } = scope;
  const { canReturn, loops } = flow;
  const since = flow.jumps.length;
  Object.assign(flow, { canReturn: true, loops: 0 });
  try {
    return work();
  } finally {
    Object.assign(flow, { canReturn, loops });
    const returned = arrivals(scope, since, 'return');
    if (returned.length > 0) mergeStates(scope, [scope, ...returned]);
  }
}

/** After `exit`, for what still runs in that shell's state: its traps, or the next line of a task. */
export function resume(scope: Scope): void {
  if (!scope.isStopped) return;
  const exited = arrivals(scope, 0, 'exit');
  scope.isStopped = false;
  if (exited.length > 0) mergeStates(scope, exited);
}

/**
 * Keeps the variables that differ from those of every earlier state from deciding a condition.
 * Returns whether any of them could have.
 */
export function doubtChanges(scope: Scope, before: readonly Scope[]): boolean {
  let isChanged = false;
  for (const state of statesOf(scope)) {
    if (before.some(({ variables }) => variables === state.variables)) continue;
    const variables = new Map(state.variables);
    for (const [name, values] of variables) {
      const olds = before.map((earlier) => earlier.variables.get(name));
      if (olds.includes(values)) continue;
      isChanged ||= olds.some((old) => !old || old.every(isExact));
      variables.set(name, (values.length > 0 ? values : [literal('')]).map(guess));
    }
    state.variables = variables;
  }
  return isChanged;
}
