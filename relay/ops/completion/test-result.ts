import type { ToolCall } from '../../effects/call.ts';
import type { Invocation } from '../../effects/step.ts';
import type { ToolOutcome } from '../../engine/event.ts';

const MAX_READ = 20_000;

const FAILURES = [
  /\b[1-9]\d* (?:tests? )?(?:failed|failing|fail|failures?|errors?)\b/i,
  /\b(?:failed|failures|errors)[:=] {0,8}[1-9]|^\W fail [1-9]/im,
  /\bFAIL(?:ED|URES?)?\b|^[ \t]{0,16}not ok\b|^npm (?:ERR!|error)|^make.{0,8}: \*\*\*/m,
];
const SUCCESS = /\b(?:pass(?:ed|ing)?|ok|success(?:ful)?|succeeded|0 failures)\b/i;

/** After `npm test | tail` or `npm test || true`, the exit code is another program's. */
function hidesExitCode({ actions }: ToolCall, run: Invocation | undefined): boolean {
  const command = actions.find((action) => action.kind === 'shell')?.command;
  if (!command || !run) return false;
  return /[|;\n]|&$/.test(command.slice(Math.max(0, command.indexOf(run.program))).trimEnd());
}

/** By the exit code where that is the runner's, and otherwise by what it printed. */
export function testsPassed(result: ToolOutcome & { call: ToolCall }, run: Invocation | undefined): boolean {
  if (result.failed || result.unfinished) return false;
  if (!hidesExitCode(result.call, run)) return true;
  const output = (result.output ?? '').slice(-MAX_READ);
  return SUCCESS.test(output) && !FAILURES.some((pattern) => pattern.test(output));
}
