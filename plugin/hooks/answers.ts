// The relay answers the plugin exactly as it answers the launcher. This says the same in a plugin's terms.
import type { PreToolUseResult, ProcessRunResult } from 'claude-code';

export interface Answer {
  systemMessage?: string;
  decision?: 'block';
  reason?: string;
  hookSpecificOutput?: {
    permissionDecision?: 'deny' | 'ask';
    permissionDecisionReason?: string;
    additionalContext?: string;
    updatedToolOutput?: unknown;
  };
}

/** As the client itself would read a command hook's result. Throws when the hook failed. */
export function answerOfLauncher({ exitCode, stdout, stderr }: ProcessRunResult): Answer {
  if (exitCode === 2) return { decision: 'block', reason: stderr.trim() };
  if (exitCode !== 0) throw new Error(stderr.trim());
  return JSON.parse(stdout);
}

/** A call is refused, as the launcher's own entry has it with `onFailure: "block"`. */
export function answerOfFailure(event: string, error: Error): Answer {
  const reason = `Holdgate's hook failed: ${error.message}`;
  return event === 'PreToolUse' ? { decision: 'block', reason } : { systemMessage: reason };
}

export function withContext<Result extends { additionalContext?: string[] }>(others: Result, answer: Answer): Result {
  const context = answer.hookSpecificOutput?.additionalContext;
  if (!context || others.additionalContext?.includes(context)) return others;
  return { ...others, additionalContext: [...(others.additionalContext ?? []), context] };
}

/** A masked output wins over another hook's replacement, which was made from the one that holds the secret. */
export function withOutput<Result>(others: Result, answer: Answer): Result {
  const updatedToolOutput = answer.hookSpecificOutput?.updatedToolOutput;
  return updatedToolOutput === undefined ? others : { ...others, updatedToolOutput };
}

/** The strictest of Holdgate's verdict and the other hooks'. Holdgate never allows. */
export function withVerdict(others: PreToolUseResult, answer: Answer): PreToolUseResult {
  const { permissionDecision, permissionDecisionReason = '' } = answer.hookSpecificOutput ?? {};
  const { allow, ask, deny, ...rest } = withContext(others, answer);
  if (answer.decision === 'block') return { ...rest, deny: answer.reason ?? '' };
  if (permissionDecision === 'deny') return { ...rest, deny: permissionDecisionReason };
  if (permissionDecision === 'ask' && deny === undefined) return { ...rest, ask: permissionDecisionReason };
  return withContext(others, answer);
}
