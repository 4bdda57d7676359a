// The guard for the Claude Agent SDK. Its callbacks get the same payloads as Claude Code's hooks, and give the same answers.
import { resolve } from 'node:path';
import { failureReason, inTime } from './guard-failure.ts';
import type { Guards, Variables } from './types.ts';

/** Only these carry a tool call's id, by which an event that a settings hook also delivers is counted once. */
const EVENTS = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'] as const;

/** The client waits this much longer than the guard, so that the guard's own refusal comes first. */
const GRACE_SECONDS = 10;

/** What the guard reads of the SDK's `Options`. */
interface ClaudeOptions {
  cwd?: string;
  env?: Variables;
  hooks?: Record<string, unknown[] | undefined>;
}

interface Surroundings {
  cwd: string;
  env: Variables;
  timeoutMs: number;
  answerClaude(event: string, payload: unknown, env: Variables): Promise<object>;
}

function failureAnswer(hookEventName: string, error: unknown): object {
  const permissionDecisionReason = failureReason(error);
  return hookEventName === 'PreToolUse'
    ? { hookSpecificOutput: { hookEventName, permissionDecision: 'deny', permissionDecisionReason } }
    : { decision: 'block', reason: permissionDecisionReason };
}

export function claudeGuard(gate: Surroundings): Pick<Guards, 'guardClaude'> {
  function guardClaude<Options extends object>(options: Options & ClaudeOptions): Options {
    const cwd = resolve(options.cwd ?? gate.cwd);
    const env = { ...(options.env ?? gate.env), HOLDGATE_MOD_EVENTS: EVENTS.join(' ') };
    const callerEnv = { ...gate.env, ...env, CLAUDE_PROJECT_DIR: cwd };
    const guarded = EVENTS.map((event) => {
      const hook = (payload: unknown): Promise<object> =>
        inTime(gate.answerClaude(event, payload, callerEnv), gate.timeoutMs).catch((error) =>
          failureAnswer(event, error),
        );
      const timeout = Math.ceil(gate.timeoutMs / 1000) + GRACE_SECONDS;
      return [event, [...(options.hooks?.[event] ?? []), { hooks: [hook], timeout, onFailure: 'block' }]];
    });
    return { ...options, cwd, env, hooks: { ...options.hooks, ...Object.fromEntries(guarded) } };
  }
  return { guardClaude };
}
