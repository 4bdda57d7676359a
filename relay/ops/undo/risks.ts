// Works out from a call's steps what it may destroy.
import { isWithin } from '../../base/paths.ts';
import { isKnown, UNKNOWN } from '../../base/unknown.ts';
import type { Invocation, PathEffect, Step } from '../../effects/step.ts';

export type Risk =
  | { kind: 'path'; path: string; recursive: boolean }
  /** Git also takes the last names of a worktree that is somewhere else. */
  | { kind: 'worktree'; path: string; mayBeElsewhere: boolean }
  /** Some of the entries beneath a folder, such as a search finds. Their paths end in `ending`. */
  | { kind: 'some'; folder: string; ending: string; ignored: boolean }
  /** Git drops the changes to tracked files beneath these paths, or with none, in the whole repository. */
  | { kind: 'discard'; cwd: string; paths: string[]; revision: string | undefined; untracked: boolean }
  /** Branches or tags, by the names that the command gives. Commits that `kept` reaches are not lost. */
  | { kind: 'refs'; cwd: string; names: readonly string[]; kept?: string | undefined }
  | { kind: 'stash'; cwd: string }
  | { kind: 'unknown' };

const has = ({ options }: Invocation, ...names: string[]): boolean => names.some((name) => options.has(name));

const knownFolderOf = (path: string): string => path.slice(0, path.lastIndexOf('/', path.indexOf(UNKNOWN))) || '/';

function pathRisk({ real, recursive, access }: PathEffect, step: Step): Risk {
  if (isKnown(real)) return { kind: 'path', path: real, recursive };
  if (real[0] !== '/' || access === 'write') return { kind: 'unknown' };
  const { run } = step;
  const sparesIgnored = run?.program === 'git' && run.operands[0] === 'clean' && !has(run, '-x', '-X');
  const ending = real.slice(real.lastIndexOf(UNKNOWN) + 1);
  return { kind: 'some', folder: knownFolderOf(real), ending, ignored: !sparesIgnored };
}

/** `mayStage` says that the call has a step which can bring untracked files into the index, a commit or a stash. */
function gitRisks(step: Step, run: Invocation, mayStage: boolean): Risk[] {
  const { cwd } = step;
  const command = run.operands.slice(0, run.subcommandLength).join(' ');
  const operands = run.operands.slice(run.subcommandLength);
  const [first] = operands;
  const changed = step.paths.filter(({ access }) => access !== 'read');
  const paths = changed.map(({ real }) => (isKnown(real) ? real : knownFolderOf(real)));
  const discard = (revision?: string, within: string[] = []): Risk[] => [
    { kind: 'discard', cwd, paths: within, revision, untracked: mayStage },
  ];
  // Work that this same call commits or stashes is in no ref yet.
  const dropping = (risk: Risk): Risk[] => [risk, ...(mayStage ? discard() : [])];
  const refs = (names: readonly string[]): Risk[] => (names.length > 0 ? dropping({ kind: 'refs', cwd, names }) : []);
  const forced = has(run, '--force', '--discard-changes');

  switch (command) {
    case 'reset':
      if (!has(run, '--hard', '--merge')) return [];
      return first ? [...discard(first), { kind: 'refs', cwd, names: ['HEAD'], kept: first }] : discard();
    case 'read-tree':
      return has(run, '-u') ? discard(first) : [];
    case 'checkout-index':
      return forced ? discard() : [];
    case 'checkout':
    case 'switch':
    case 'restore': {
      const reset = refs([...(run.options.get('-B') ?? []), ...(run.options.get('--force-create') ?? [])]);
      if (paths.length === 0) return [...(forced ? discard(first) : []), ...reset];
      return discard(run.options.get('--source')?.[0] ?? (operands.length > paths.length ? first : undefined), paths);
    }
    case 'rm':
      return paths.length > 0 ? discard('HEAD', paths) : [];
    case 'apply':
      return has(run, '--reverse') ? discard() : [];
    case 'stash drop':
    case 'stash clear':
      return dropping({ kind: 'stash', cwd });
    case 'branch':
      return has(run, '-D', '-M', '-C', '--force') ? refs(operands) : [];
    case 'tag':
      return has(run, '--delete', '--force') ? refs(operands) : [];
    case 'update-ref':
      return first === 'refs/stash' ? dropping({ kind: 'stash', cwd }) : refs(operands.slice(0, 1));
    case 'worktree remove':
      return forced
        ? operands.map((folder) => ({
            kind: 'worktree',
            path: folder[0] === '/' ? folder : `${cwd}/${folder}`,
            mayBeElsewhere: !/^\.{0,2}\//.test(folder),
          }))
        : [];
    default:
      return [];
  }
}

function isPlaced(risk: Risk): boolean {
  if ('path' in risk) return isKnown(risk.path);
  if (risk.kind === 'refs' && !risk.names.every(isKnown)) return false;
  return !('cwd' in risk) || (isKnown(risk.cwd) && (risk.kind !== 'discard' || isKnown(risk.revision ?? '')));
}

const gitWords = ({ run }: Step): string | undefined =>
  run?.program === 'git' && !run.asksForHelp ? run.operands.join(' ') : undefined;

/** These point git at another repository than the folder's, or at several. */
const leavesRepository = (run: Invocation): boolean =>
  has(run, '--git-dir', '--work-tree', '--recurse-submodules') ||
  run.env.has('GIT_DIR') ||
  run.env.has('GIT_WORK_TREE');

const destroys = ({ kind, access }: PathEffect): boolean => kind === 'content' && access !== 'read';

/** In `mv a b && rm b`, what is lost is still at `a` when the copy is made. */
function movedIntoHarm(steps: readonly Step[]): Risk[] {
  const risks: Risk[] = [];
  for (const [index, step] of steps.entries()) {
    const moved = step.paths.filter(({ kind }) => kind === 'move');
    if (moved.length === 0) continue;
    const targets = step.paths.filter(({ access }) => access === 'write').map(({ real }) => real);
    const isHarmed = ({ real }: PathEffect): boolean =>
      !isKnown(real) || targets.some((target) => isWithin(real, target) || isWithin(target, real));
    const later = steps.slice(index + 1);
    if (
      later.some(({ paths }) =>
        paths.some((effect) => (destroys(effect) || effect.kind === 'move') && isHarmed(effect)),
      )
    ) {
      risks.push(...moved.map((effect) => pathRisk({ ...effect, recursive: true }, step)));
    }
  }
  return risks;
}

/**
 * Every effect of the `excusing` steps counts, and where one cannot be known there is a risk of the kind `unknown`.
 * Of the other steps, only the effects that `counts` accepts do.
 */
export function risksOf(
  steps: readonly Step[],
  excusing: readonly Step[],
  counts: (effect: PathEffect, step: Step) => boolean,
): Risk[] {
  const hasGit = (words: RegExp): boolean => steps.some((step) => words.test(gitWords(step) ?? ''));
  const mayStage = hasGit(/^(?:add|commit|stash(?! (?:drop|clear|list|show)))\b/);
  const inSubmodules = hasGit(/^submodule foreach/);
  const own = steps.flatMap((step): Risk[] => {
    const { run } = step;
    const isExcused = excusing.includes(step);
    const ofGit = run && gitWords(step) !== undefined ? gitRisks(step, run, mayStage) : undefined;
    const lost = step.paths.filter(
      (effect) =>
        destroys(effect) && (effect.access === 'delete' || !ofGit?.length) && (isExcused || counts(effect, step)),
    );
    const risks = [...(ofGit ?? []), ...lost.map((effect) => pathRisk(effect, step))];
    const isUnclear = run && ofGit && (risks.length === 0 || leavesRepository(run) || inSubmodules);
    if (isExcused && (step.opaque || step.remotePaths?.length || isUnclear || !risks.every(isPlaced)))
      return [{ kind: 'unknown' }];
    return isExcused ? risks : risks.filter((risk) => risk.kind !== 'unknown' && isPlaced(risk));
  });
  return [...own, ...movedIntoHarm(steps).filter(({ kind }) => kind !== 'unknown')];
}
