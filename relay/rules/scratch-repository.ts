// Whether a git command touches only a throw-away repository or worktree under the temp dir.
import { isWithin } from '../base/paths.ts';
import { absolute, Files } from '../effects/files.ts';
import type { Step } from '../effects/step.ts';
import type { KeyTest, StepContext } from './key-tests.ts';
import { placeOf } from './place.ts';

/** A linked worktree has files of its own, but shares branches, stashes and objects with its repository. */
export type Scratch = 'worktree' | 'repository';

const PLACE_OPTIONS = ['--git-dir', '--work-tree', '--file', '--prefix', '--target'];
const PLACE_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_COMMON_DIR', 'GIT_INDEX_FILE'];
/** A `cd` that nothing checks. If it fails, the next command runs in the project. */
const UNCHECKED_CD = /\b(?:cd|pushd)\s[^;&|\n]{1,300}[;\n]/;
const CHANGES_FOLDER = /^(?:cd|chdir|pushd|(?:set|push)-location)$/i;

const isGit = ({ run }: Step, ...words: string[]): boolean =>
  run?.program === 'git' && words.every((word, index) => run.operands[index] === word);

function scratchOf({ subject, step }: StepContext): Scratch | undefined {
  const { world } = subject;
  const { run, cwd } = step;
  if (!run || !('call' in subject) || run.options.has('--global') || run.options.has('--system')) return undefined;
  const files = new Files(world, () => undefined);
  const resolve = (path: string, from: string): string => files.resolve(absolute(path, from)).real;
  const isTemporary = (path: string): boolean => {
    const { starts } = placeOf(path, world);
    return starts.$TMPDIR.length > 0 && starts['.'].length === 0;
  };
  if (isGit(step, 'worktree', 'remove')) {
    const [, , path] = run.operands;
    return path !== undefined && isTemporary(resolve(path, cwd)) ? 'worktree' : undefined;
  }
  const named = [
    ...PLACE_OPTIONS.flatMap((option) => run.options.get(option) ?? []),
    ...PLACE_VARIABLES.flatMap((name) => run.env.get(name) ?? []),
  ].map((path) => resolve(path, cwd));
  const namesBoth = run.options.has('--git-dir') && run.options.has('--work-tree');
  if (![...(namesBoth ? [] : [cwd]), ...named].every(isTemporary)) return undefined;
  if (run.options.get('-c')?.some((setting) => /^core\.worktree=/i.test(setting))) return undefined;
  if (namesBoth) return 'worktree';

  const earlier = subject.steps.slice(0, Math.max(0, subject.steps.indexOf(step)));
  const leadsHere = (other: Step): boolean =>
    other.run?.operands.slice(1).some((path) => isWithin(cwd, resolve(path, other.cwd))) ?? false;
  const isMade = earlier.some(
    (other) =>
      other.run?.program === 'mktemp' ||
      other.paths.some(({ access, real }) => access === 'write' && (isWithin(cwd, real) || isWithin(real, cwd))) ||
      (isGit(other) && leadsHere(other)),
  );
  const mayHaveStayed =
    (step.via.length > 0 && earlier.some((other) => CHANGES_FOLDER.test(other.run?.program ?? ''))) ||
    subject.call.actions.some((action) => action.kind === 'shell' && UNCHECKED_CD.test(action.command));
  if (mayHaveStayed && !isMade && !run.options.has('-C') && world.disk.kind(cwd) !== 'directory') return undefined;

  const commonDir = world.repository(cwd)?.commonDir;
  const isLinked =
    (commonDir !== undefined && !isTemporary(commonDir)) ||
    earlier.some((other) => isGit(other, 'worktree', 'add') && !isTemporary(other.cwd) && leadsHere(other));
  if (!isGit(step, 'push')) return isLinked ? 'worktree' : 'repository';

  // A push changes the remote, which is scratch only if the call itself shows it to be a folder in the temp dir.
  const [, remote = 'origin'] = run.operands;
  const source = earlier.findLast(
    (other) =>
      (isGit(other, 'remote') && other.run?.operands[2] === remote) || (remote === 'origin' && isGit(other, 'clone')),
  );
  const address = source ? source.run?.operands[isGit(source, 'clone') ? 1 : 3] : remote;
  const isFolder = address !== undefined && !address.includes(':') && (source !== undefined || address.includes('/'));
  return isFolder && isTemporary(resolve(address, source?.cwd ?? cwd)) ? 'repository' : undefined;
}

/** A scratch repository's worktree is a scratch worktree too. */
export const scratchTest =
  (wanted: Scratch): KeyTest =>
  (context) => {
    const found = scratchOf(context);
    return found === 'repository' || found === wanted;
  };
