import { childContext, type Running } from '../invoke.ts';
import { runShellCode } from '../run-code.ts';
import { join } from '../value.ts';

/** What tmux types into a pane and enters is taken for a shell's, unless it is no shell code: the pane may hold a REPL. */
export function sendKeys(running: Running): void {
  const keys = running.operands.map((key) => ({
    ...key,
    text: key.text.replace(/^(?:Enter|C-m|C-j)$/, '\n').replace(/^(?:Space|C-[a-z])$/, ' '),
  }));
  const typed = join(keys);
  if (!typed.text.includes('\n')) return;
  const { steps } = running.context.analysis;
  const start = steps.length;
  runShellCode(typed, running, childContext(running));
  if (steps.slice(start).some(({ opaque }) => opaque === 'syntax')) steps.length = start;
}
