// Finds the files that deny rules protect, by asking the rules about a write to each likely one.
import { join } from 'node:path';
import { listed, type Match, pathConditionsOf } from '../../../schema/match.ts';
import { ANY_DEPTH, matchSegments, type PathGlob, parsePathGlob } from '../../base/path-glob.ts';
import { isWithin, pathNames } from '../../base/paths.ts';
import type { PathEffect, Step } from '../../effects/step.ts';
import type { World } from '../../effects/world.ts';
import { isActive, type Layer } from '../../engine/layer.ts';
import type { Situation } from '../../engine/op.ts';
import { judgeRules } from '../../engine/rules-gate.ts';
import type { Violation } from '../../engine/violation.ts';
import { soughtGlobs } from '../../rules/path-matcher.ts';
import { foldersOf } from '../../rules/place.ts';
import { emptyStep } from '../../rules/rule-set.ts';
import { cached } from '../session-state.ts';

/** Not searched by a glob that can match at any depth. */
const UNSEARCHED = new Set(['.git', 'node_modules', '.venv', '__pycache__']);

/** A rule on recursive deletes is about the manner of a call, and protects no file as such. */
function globsIn(match: Match): string[] {
  const own = [match.write, match.delete].flatMap((paths) => (paths ? pathConditionsOf(paths) : []));
  const nested = [...(match.any ?? []), ...(match.all ?? [])].flatMap(globsIn);
  return [...own.flatMap(({ path, recursive }) => (recursive ? [] : soughtGlobs(listed(path)))), ...nested];
}

const globsByRules = new WeakMap<object, PathGlob[]>();

/** A glob and the folder that it starts from. */
export interface Pattern {
  folder: string;
  segments: PathGlob['segments'];
}

/** Holdgate and git change their own folders all the time, and a glob such as `/**` names the whole machine. */
export function patternsOf(layers: readonly Layer[], world: World): Pattern[] {
  const globs = layers
    .filter(isActive)
    .flatMap(({ policy: { rules } }) =>
      cached(globsByRules, rules, () =>
        rules
          .flatMap((rule) => (rule.action === 'deny' && !rule.limit ? globsIn(rule.match) : []))
          .flatMap((glob) => parsePathGlob(glob, false)),
      ),
    );
  return globs.flatMap(({ anchor, segments, fixed }) => {
    const isAnywhere = anchor === '/' && segments[0] === ANY_DEPTH && segments.length > 1;
    if (anchor !== '.' && !isAnywhere && (fixed.length === 0 || anchor === '$TMPDIR' || fixed[0] === 'dev')) return [];
    return foldersOf(isAnywhere ? '.' : anchor, world)
      .filter((folder) => fixed[0] !== '.git' && !isWithin(join(folder, ...fixed), world.holdgateHome))
      .map((folder) => ({ folder, segments }));
  });
}

export const isNamedBy = (patterns: readonly Pattern[], path: string): boolean =>
  patterns.some(
    ({ folder, segments }) =>
      isWithin(path, folder) && matchSegments(segments, pathNames(path.slice(folder.length)), 0),
  );

/** Whether something beneath the folder could match. */
export function leadsTo(patterns: readonly Pattern[], path: string): boolean {
  return patterns.some(({ folder, segments }) => {
    if (!isWithin(path, folder)) return false;
    const names = pathNames(path.slice(folder.length));
    for (const [index, name] of names.entries()) {
      const segment = segments[index];
      if (segment === ANY_DEPTH) return !names.slice(index).some((one) => UNSEARCHED.has(one));
      if (!segment?.test(name)) return false;
    }
    return names.length < segments.length;
  });
}

/**
 * The deny rule that this change would have broken, had the call made it openly. A rule that exempts one of the
 * `scripts` that the call ran, through `via`, does not count.
 */
export function ruleBrokenBy(
  path: string,
  access: 'write' | 'delete',
  scripts: readonly Step[],
  situation: Situation,
): Violation | undefined {
  const { event, world } = situation;
  if (!('call' in event)) return undefined;
  const effect = { access, path, real: path, recursive: false, kind: 'content', someEntries: false } as PathEffect;
  const bare = emptyStep(world.cwd);
  const judge = (step: Step): Violation[] =>
    judgeRules({ ...situation, event: { ...event, kind: 'tool_call' }, steps: () => [step] }).filter(
      ({ rule, script, lifted }) => rule && !script && !lifted,
    );
  const holdsFor = (step: Step, { rule }: Violation): boolean => judge(step).some((other) => other.rule === rule);
  return judge({ ...bare, paths: [effect] }).find(
    (violation) =>
      violation.action === 'deny' &&
      !holdsFor(bare, violation) &&
      scripts.every(({ via }) => holdsFor({ ...bare, via, paths: [effect] }, violation)),
  );
}
