import {
  isAllowList,
  listed,
  type Match,
  type NamesOrOthers,
  type Paths,
  pathConditionsOf,
  type RunConditions,
} from '../../schema/match.ts';
import { canonical, splitGlobs, UNKNOWN_PATTERN } from '../base/glob.ts';
import { ANY_DEPTH, type PathGlob, parsePathGlob } from '../base/path-glob.ts';
import { namesOf } from '../effects/call.ts';
import { ACCESSES, type PathKey, type StepContext } from './key-tests.ts';
import { wildcardsOf } from './name-matcher.ts';
import { runConditionsOf } from './run-matcher.ts';

/**
 * Something that is quick to see in a step, such as its program or a name in one of its paths. A rule is filed under
 * index keys of which every step that it matches must show one, and is judged only for such steps.
 */
export type IndexKey = string;

export interface KeyIndex<Value> {
  ofRule(value: Value): IndexKey[];
  /** Adds the index keys that a step shows. */
  ofStep(context: StepContext, keys: Set<IndexKey>): void;
  /** Many steps share its index keys, so a rule is filed under them only when it has no others. */
  isBroad?: true;
}

export const EVERY_STEP: IndexKey = '';

const extensionOf = (name: string): string => name.slice(name.lastIndexOf('.'));
const domainOf = (host: string): string => host.split('.').slice(-2).join('.');

/** `label:name` for each name that is written out, and the bare label for a wildcard. */
function nameKeys(label: string, globs: readonly string[]): IndexKey[] {
  const { included } = splitGlobs(globs);
  if (included.length === 0 || included.includes(UNKNOWN_PATTERN)) return [label];
  return included
    .flatMap((glob) => wildcardsOf(glob, true))
    .map(({ literal, suffix }) => {
      if (label !== 'host') return literal === undefined ? label : `${label}:${literal}`;
      return literal !== undefined || suffix.split('.').length > 2 ? `host:${domainOf(suffix)}` : label;
    });
}

function runKeys({ program, code_from, stdin_from, except }: RunConditions): IndexKey[] {
  if (program) return nameKeys('run', listed(program));
  if (except) return ['run', 'opaque'];
  return [code_from || stdin_from ? 'fed' : 'run'];
}

function globKey({ segments }: PathGlob): string {
  const name = segments.findLast((segment) => segment !== ANY_DEPTH && segment.literal !== undefined);
  if (typeof name === 'object') return `/${name.literal}`;
  const last = segments.at(-1);
  return typeof last === 'object' && last.suffix.includes('.') ? `*${extensionOf(last.suffix)}` : '';
}

export const toolIndex: KeyIndex<NamesOrOthers> = {
  isBroad: true,
  ofRule: (globs) => (isAllowList(globs) ? ['tool'] : nameKeys('tool', listed(globs))),
  ofStep({ subject }, keys) {
    if ('call' in subject)
      for (const name of namesOf(subject.call)) keys.add('tool').add(`tool:${canonical(name, true)}`);
  },
};

export const runIndex: KeyIndex<Match['run']> = {
  ofRule: (runs) => listed(runs).map(runConditionsOf).flatMap(runKeys),
  ofStep({ step: { run } }, keys) {
    if (run) keys.add('run').add(`run:${canonical(run.program, true)}`);
    if (run?.codeFrom.length || run?.stdinFrom.length) keys.add('fed');
  },
};

export const hostIndex: KeyIndex<NamesOrOthers> = {
  ofRule: (globs) => (isAllowList(globs) ? ['host'] : nameKeys('host', listed(globs))),
  ofStep({ step }, keys) {
    for (const host of step.hosts) keys.add('host').add(`host:${domainOf(canonical(host.replace(/\.$/, ''), true))}`);
  },
};

export const pathIndex = (key: PathKey): KeyIndex<Paths> => ({
  ofRule(paths) {
    if (pathConditionsOf(paths).remote) return ['remote'];
    const tails = splitGlobs(listed(pathConditionsOf(paths).path)).included.flatMap((glob) =>
      glob === UNKNOWN_PATTERN ? [''] : parsePathGlob(glob, true).map(globKey),
    );
    // A folder that is taken whole may hold a match without showing its name.
    return ACCESSES[key].flatMap((access) => [...tails, '**'].map((tail) => access + tail));
  },
  ofStep({ step, targets }, keys) {
    if (step.remotePaths) keys.add('remote');
    for (const { effect, places } of targets) {
      if (effect.access !== key) continue;
      if (effect.among) keys.add(`${key}**`);
      keys.add(effect.recursive ? `${key}**` : key);
      for (const { names } of effect.recursive ? [] : places) {
        for (const name of names) keys.add(`${key}/${name.toLowerCase()}`);
        keys.add(`${key}*${extensionOf(names.at(-1) ?? '').toLowerCase()}`);
      }
    }
  },
});
