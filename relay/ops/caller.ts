// A command or an MCP tool is not told which session or subagent runs it. The hook that saw it coming leaves word.

import { MINUTE_MS } from '../../schema/time.ts';
import { sha256 } from '../base/hash.ts';
import { isKnown } from '../base/unknown.ts';
import type { ToolCall } from '../effects/call.ts';
import type { Step } from '../effects/step.ts';
import type { OpContext } from '../engine/op.ts';
import type { Holder } from '../store/reservations.ts';
import type { Store } from '../store/store.ts';
import { holderOf } from './project.ts';

export const PERSON: Holder = { session: '', agent: '' };

/** Long enough for a person to answer a permission prompt. */
export const EXPECTED_MS = 10 * MINUTE_MS;

/** One of Holdgate's commands with its arguments, or one of its tools with its input. */
export interface OwnCall {
  name: string;
  given: readonly string[] | ToolCall['input'];
}

function keyOf({ name, given }: OwnCall): string {
  const entries = Object.entries(given).sort(([a], [b]) => (a < b ? -1 : 1));
  return `${name} ${sha256(JSON.stringify(entries))}`;
}

/** A command with an argument that cannot be known goes by its name alone. */
function keysIn(name: string, { tool, input }: ToolCall, steps: readonly Step[]): string[] {
  if (tool.startsWith('mcp_') && tool.endsWith(`_${name}`)) return [keyOf({ name, given: input })];
  return steps.flatMap(({ run }) => {
    if (run?.args[0] !== name || !/^holdgate(\.js)?$/.test(run.program)) return [];
    return run.args.every(isKnown) ? keyOf({ name, given: run.args.slice(1) }) : name;
  });
}

/** For the recorder of the op that the command belongs to. */
export function expectCalls(name: string, { event, outcome, now, steps, write }: OpContext<unknown>): void {
  const holder = holderOf(event);
  if (event.kind === 'tool_call' && outcome.verdict?.action !== 'deny') {
    for (const key of keysIn(name, event.call, steps())) write(({ callers }) => callers.expect(key, holder, now));
  } else if (event.kind === 'tool_result' && !event.unfinished) {
    for (const key of keysIn(name, event.call, steps())) write(({ callers }) => callers.forget(holder, key));
  } else if (event.kind === 'subagent_stop' || event.kind === 'session_end') {
    write(({ callers }) => callers.forget(holder));
  }
}

/** `inherited` is the session that the environment names, which can be out of date and never tells a subagent. */
export function callerOf({ callers }: Store, call: OwnCall, inherited: string | undefined, now: number): Holder {
  const since = now - EXPECTED_MS;
  const exact = callers.take(keyOf(call), inherited ?? '', since);
  if (exact) return exact;
  // Not taken, since a loop makes many such calls.
  const vague = callers.expecting(call.name, since).find(({ session }) => !inherited || session === inherited);
  return vague ?? { session: inherited ?? '', agent: '' };
}

export function describeHolder({ session, agent }: Holder): string {
  if (!session) return 'the user';
  return agent ? `subagent ${agent} of session ${session}` : `session ${session}`;
}
