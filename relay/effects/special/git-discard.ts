// Ways to put committed content over uncommitted work without `git restore`. Each gets a step of that command, so that
// a rule on it holds for them too.
import { childContext, invoke, type Running } from '../invoke.ts';
import type { Invocation } from '../step.ts';
import { EMPTY, literal } from '../value.ts';

export function restore(paths: readonly string[], running: Running): void {
  const context = childContext(running, EMPTY);
  const builder = context.analysis.open(running.builder.step.text, context.scope);
  invoke(['git', 'restore', '--', ...paths].map(literal), builder, context);
}

/** The git command whose output is piped or substituted into this one. */
function feeder(subcommand: RegExp, from: readonly string[], { context, builder }: Running): Invocation | undefined {
  if (!from.includes('git')) return undefined;
  const step = context.analysis.steps.findLast((each) => each !== builder.step && each.run?.program === 'git');
  const isSamePlace = step?.cwd === builder.step.cwd;
  return isSamePlace && subcommand.test(step.run?.operands[0] ?? '') ? step.run : undefined;
}

/** `git diff | git apply -R` undoes the changes in the worktree. A diff between two commits holds none of them. */
export function undoDiff(from: readonly string[], running: Running): void {
  const diff = feeder(/^diff(?:-files|-index)?$/, from, running);
  if (!diff || diff.options.has('--no-index') || diff.options.has('-R') === running.parsed.hasAny(['-R', '--reverse']))
    return;
  const words = diff.operands.slice(1);
  const dashes = diff.args.indexOf('--');
  const paths = words.filter(
    (word) => running.builder.look(word).kind || (dashes >= 0 && diff.args.includes(word, dashes)),
  );
  const commits = words.filter((word) => !paths.includes(word));
  if (commits.length < 2 && !commits[0]?.includes('..')) restore(paths.length > 0 ? paths : ['.'], running);
}

/** `git archive HEAD | tar -x`, in the worktree itself. */
export function unpackOverWorktree(folder: string, running: Running): void {
  const { builder, context } = running;
  const archive = builder.look(folder).real === builder.step.cwd && feeder(/^archive$/, context.stdin.from, running);
  if (!archive || archive.options.has('--prefix') || archive.options.has('--remote')) return;
  const paths = archive.operands.slice(2);
  restore(paths.length > 0 ? paths : ['.'], running);
}
