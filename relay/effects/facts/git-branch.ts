// The commands that change which branch is checked out. Each is taken to succeed.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Running } from '../invoke.ts';
import { hasRef, isPathspec } from '../special/git.ts';
import { baseName, plainUnknowns } from '../value.ts';

/** Rules treat no branch as they treat one that cannot be known. */
const DETACHED = UNKNOWN;
const LARGEST_REFLOG = 4_000_000;

export function currentBranches({ builder, context }: Running): readonly string[] {
  const { cwd, branches } = builder.step;
  return branches ?? [(cwd[0] === '/' && context.analysis.world.repository(cwd)?.branch) || UNKNOWN];
}

/** What `git checkout -` goes back to. */
function previousBranches(root: string, { context: { analysis } }: Running): string[] {
  return analysis.files.facts.get(`previous ${root}`, () => {
    const log = analysis.world.disk.readText(`${root}/.git/logs/HEAD`, LARGEST_REFLOG) ?? '';
    return [
      /^\tcheckout: moving from (\S+)/.exec(log.slice(log.lastIndexOf('\tcheckout: moving from ')))?.[1] ?? UNKNOWN,
    ];
  });
}

/** The branch that checking out a word leads to. A commit, a tag or a remote's branch leads to none. */
function branchNamed(word: string, running: Running): string {
  if (/[~^:]|@\{|^(?:refs|origin|upstream|tags)\/|^(?:[\da-f]{7,40}|\w+_HEAD)$/.test(word)) return DETACHED;
  const isOther = hasRef(`tags/${word}`, running) || hasRef(`remotes/${word}`, running);
  return isOther && !hasRef(`heads/${word}`, running) ? DETACHED : word;
}

function checkedOut(root: string, running: Running): readonly string[] | undefined {
  const { parsed, values, has, operands } = running;
  const created = ['-b', '-B', '--create', '--force-create', '--orphan'].flatMap(values).at(-1);
  if (created) return [created];
  if (has('--detach')) return [DETACHED];
  const [word] = operands.map(({ text }) => text);
  if (word === undefined || word === 'HEAD' || word === '@') return undefined;
  if (has('--track')) return [word.replace(/^(?:refs\/)?(?:remotes\/)?[^/]*\//, '')];
  if (parsed.subcommand[0] === 'checkout') {
    const takesPaths =
      operands.length > 1 || parsed.beforeDashes === 0 || parsed.hasAny(['-p', '--pathspec-from-file']);
    if (takesPaths || (parsed.beforeDashes === undefined && isPathspec(word, running))) return undefined;
  }
  return word === '-' || word === '@{-1}' ? previousBranches(root, running) : [branchNamed(word, running)];
}

function branchesAfter(root: string, running: Running): readonly string[] | undefined {
  const { parsed, has, operands } = running;
  const [first, second] = operands.map(({ text }) => text);
  switch (parsed.subcommand.join(' ')) {
    case 'checkout':
    case 'switch':
      return checkedOut(root, running);
    case 'branch':
      if (!first || !(has('-m') || has('-M'))) return undefined;
      return second ? currentBranches(running).map((branch) => (branch === first ? second : branch)) : [first];
    case 'rebase': {
      const branch = has('--root') ? first : second;
      return branch && branch !== 'HEAD' ? [branchNamed(branch, running)] : undefined;
    }
    case 'stash branch':
      return first ? [first] : undefined;
    case 'symbolic-ref':
      return first === 'HEAD' && second ? [second.replace(/^refs\/heads\//, '')] : undefined;
    default:
      return undefined;
  }
}

/** The folder that `git clone` makes. */
export const cloneFolder = ({ operands: [url, folder] }: Running): string =>
  folder?.text ?? baseName((url?.text ?? '').replace(/\/?\.git\/?$/, '').replaceAll(':', '/'));

/** The folder and the branch of a worktree or repository that the command makes. */
function newWorktree(running: Running): [folder: string, branch: string] | undefined {
  const { parsed, values, has, operands, builder } = running;
  const [first, second] = operands.map(({ text }) => text);
  const named = [...values('-b'), ...values('-B')].at(-1);
  switch (parsed.subcommand.join(' ')) {
    case 'worktree add':
      if (!first) return undefined;
      return [first, named ?? (has('--detach') ? DETACHED : second ? branchNamed(second, running) : baseName(first))];
    case 'clone':
      return first ? [cloneFolder(running), named ?? UNKNOWN] : undefined;
    case 'init':
      return builder.look(`${first ?? '.'}/.git`).kind ? undefined : [first ?? '.', named ?? UNKNOWN];
    default:
      return undefined;
  }
}

export function noteBranch(running: Running): void {
  const { builder, context, program, run } = running;
  const { facts } = context.analysis.files;
  const made = program === 'git' ? newWorktree(running) : undefined;
  if (made) {
    const folder = plainUnknowns(builder.look(made[0]).real);
    const home = facts.worktreeOf(builder.step.cwd);
    facts.setBranch(folder, plainUnknowns(made[1]));
    if (home && run.operands[0] === 'worktree') facts.set(`repository ${folder}`, home);
    return;
  }
  const isPullRequest = program === 'gh' && /^(?:pr checkout|co) /.test(`${run.operands.join(' ')} `);
  if (
    !isPullRequest &&
    (program === 'gh' || !/^(?:checkout|switch|branch|rebase|stash|symbolic-ref)$/.test(run.operands[0] ?? ''))
  )
    return;
  const root = facts.worktreeOf(builder.step.cwd) ?? builder.step.cwd;
  const branches = isPullRequest ? [UNKNOWN] : branchesAfter(root, running);
  if (!branches) return;
  if (run.operands[0] !== 'branch') facts.set(`previous ${root}`, ...currentBranches(running));
  facts.setBranch(root, ...branches.map(plainUnknowns));
}
