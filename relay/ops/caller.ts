// A command or MCP tool is not told which session runs it, so the hook before the call records that here.

import { DAY_MS, MINUTE_MS } from '../../schema/time.ts';
import { sha256 } from '../base/hash.ts';
import { isKnown } from '../base/unknown.ts';
import { namesOf, type ToolCall } from '../effects/call.ts';
import type { Invocation, Step } from '../effects/step.ts';
import type { OpContext } from '../engine/op.ts';
import { OpTables, type PruneTimes } from '../store/op-tables.ts';
import { type Holder, holderOf } from './project.ts';
import { cached } from './session-state.ts';

/** Long enough for a person to answer a permission prompt. */
const EXPECTED_MS = 10 * MINUTE_MS;

/** One of Holdgate's commands with its arguments, or one of its tools with its input. */
export interface OwnCall {
  name: string;
  /** Undefined when the hook cannot know them, as with `$(cat file)`. Such a call is matched by name and `project`. */
  given: readonly string[] | ToolCall['input'] | undefined;
  project?: string;
}

/** Who is about to run which of Holdgate's own commands and tools. */
export class ExpectedCalls extends OpTables {
  expect(call: string, { session, agent }: Holder, now: number): void {
    this.db.run('INSERT INTO expected_calls VALUES (?, ?, ?, ?)', call, session, agent, now);
  }

  /** Says who made a call. `inherited` is the session in the environment, which may be stale and names no subagent. */
  callerOf(call: OwnCall, inherited: string, now: number): Holder {
    const since = now - EXPECTED_MS;
    // An exact match is removed, so that identical calls in parallel each get a different caller.
    const exact = `DELETE FROM expected_calls WHERE rowid =
      (SELECT rowid FROM expected_calls WHERE call = ? AND at > ? ORDER BY session = ? DESC, rowid DESC LIMIT 1)
      RETURNING session, agent`;
    // A match by name stays, because one shell loop can make many such calls.
    const byName = `SELECT session, agent FROM expected_calls
      WHERE call = ? AND at > ? AND ? IN ('', session) ORDER BY rowid DESC`;
    const find = (sql: string, sought: OwnCall): Holder | undefined =>
      this.db.get(sql, keyOf(sought), since, inherited);
    return find(exact, call) ?? find(byName, { ...call, given: undefined }) ?? { session: inherited, agent: '' };
  }

  forget({ session, agent }: Holder, call?: string): void {
    const sql = 'DELETE FROM expected_calls WHERE session = ? AND agent = ? AND call = coalesce(?, call)';
    this.db.run(sql, session, agent, call ?? null);
  }

  override prune({ now }: PruneTimes): void {
    this.db.run('DELETE FROM expected_calls WHERE at < ?', now - DAY_MS);
  }
}

function keyOf({ name, given, project }: OwnCall): string {
  if (!given) return project ? `${name} in ${project}` : name;
  const entries = Object.entries(given).sort(([a], [b]) => (a < b ? -1 : 1));
  return `${name} ${sha256(JSON.stringify(entries))}`;
}

const holdgateRuns = new WeakMap<readonly Step[], Invocation[]>();

/** Each op that has a command asks, and a script can have hundreds of steps. */
const holdgateRunsIn = (steps: readonly Step[]): Invocation[] =>
  cached(holdgateRuns, steps, () =>
    steps.flatMap(({ run }) => (run && /^holdgate(\.js)?$/.test(run.program) ? run : [])),
  );

function callsIn(name: string, call: ToolCall, steps: readonly Step[]): OwnCall[] {
  if (namesOf(call).some((tool) => tool.startsWith('mcp_') && tool.endsWith(`_${name}`)))
    return [{ name, given: call.input }];
  return holdgateRunsIn(steps)
    .filter(({ args }) => args[0] === name)
    .map(({ args }) => ({ name, given: args.every(isKnown) ? args.slice(1) : undefined }));
}

/** An op calls this in its `record` phase with the name of its command, or with a function that finds the calls. */
export function expectCalls(
  command: string | ((call: ToolCall, steps: readonly Step[]) => OwnCall[]),
  { event, outcome, now, steps, write }: OpContext<unknown>,
): void {
  const holder = holderOf(event);
  const keysIn = (call: ToolCall): string[] =>
    (typeof command === 'string' ? callsIn(command, call, steps()) : command(call, steps())).map(keyOf);
  if (event.kind === 'tool_call' && outcome.verdict?.action !== 'deny') {
    for (const key of keysIn(event.call)) write((store) => store.tables(ExpectedCalls).expect(key, holder, now));
  } else if (event.kind === 'tool_result' && !event.unfinished) {
    for (const key of keysIn(event.call)) write((store) => store.tables(ExpectedCalls).forget(holder, key));
  } else if (event.kind === 'subagent_stop' || event.kind === 'session_end') {
    write((store) => store.tables(ExpectedCalls).forget(holder));
  }
}
