import { listed, type Match, pathConditionsOf, type RunConditions } from '../../schema/match.ts';
import { canonical, splitGlobs, UNKNOWN_PATTERN } from '../base/glob.ts';
import { ANY_DEPTH, type PathGlob, parsePathGlob } from '../base/path-glob.ts';
import { namesOf } from '../effects/call.ts';
import { ACCESSES, type PathKey, type Scene } from './conditions.ts';
import { wildcardsOf } from './name-matcher.ts';
import { runConditionsOf } from './run-matcher.ts';

/**
 * A cue is something that is quick to see in a step, such as its program or a name in one of its paths. A rule is
 * filed under cues of which every step that it matches must show one, and is judged only for such steps.
 */
type Cue = string;

export const EVERY_STEP: Cue = '';

const extensionOf = (name: string): string => name.slice(name.lastIndexOf('.'));
const domainOf = (host: string): string => host.split('.').slice(-2).join('.');

/** `label:name` for each name that is written out, and the bare label for a wildcard. */
function nameCues(label: string, globs: readonly string[]): Cue[] {
  const { included } = splitGlobs(globs);
  if (included.length === 0 || included.includes(UNKNOWN_PATTERN)) return [label];
  return included
    .flatMap((glob) => wildcardsOf(glob, true))
    .map(({ literal, suffix }) => {
      if (label !== 'host') return literal === undefined ? label : `${label}:${literal}`;
      return literal !== undefined || suffix.split('.').length > 2 ? `host:${domainOf(suffix)}` : label;
    });
}

function runCues({ program, code_from, stdin_from }: RunConditions): Cue[] {
  if (program) return nameCues('run', listed(program));
  return [code_from || stdin_from ? 'fed' : 'run'];
}

function globCue({ segments }: PathGlob): string {
  const name = segments.findLast((segment) => segment !== ANY_DEPTH && segment.literal !== undefined);
  if (typeof name === 'object') return `/${name.literal}`;
  const last = segments.at(-1);
  return typeof last === 'object' && last.suffix.includes('.') ? `*${extensionOf(last.suffix)}` : '';
}

function pathCues(key: PathKey, globs: readonly string[]): Cue[] {
  const tails = splitGlobs(globs).included.flatMap((glob) =>
    glob === UNKNOWN_PATTERN ? [''] : parsePathGlob(glob, true).map(globCue),
  );
  // A folder that is taken whole may hold a match without showing its name.
  return ACCESSES[key].flatMap((access) => [...tails, '**'].map((tail) => access + tail));
}

export function cuesOfMatch(match: Match): Cue[] {
  const choices: Cue[][] = [];
  if (match.run) choices.push(listed(match.run).map(runConditionsOf).flatMap(runCues));
  if (match.fetch) choices.push(nameCues('host', listed(match.fetch)));
  for (const key of ['delete', 'write', 'read'] as const) {
    if (match[key]) choices.push(pathCues(key, listed(pathConditionsOf(match[key]).path)));
  }
  if (match.unknown) choices.push(['opaque']);
  if (match.any) choices.push(match.any.flatMap(cuesOfMatch));
  choices.push(...listed(match.all).map(cuesOfMatch));
  if (match.tool) choices.push(nameCues('tool', listed(match.tool)));
  return choices.find((cues) => !cues.includes(EVERY_STEP)) ?? [EVERY_STEP];
}

export function cuesOfScene({ subject, step, targets }: Scene): Cue[] {
  const cues = [EVERY_STEP];
  if ('call' in subject) cues.push('tool', ...namesOf(subject.call).map((name) => `tool:${canonical(name, true)}`));
  if (step.opaque) cues.push('opaque');
  if (step.run) cues.push('run', `run:${canonical(step.run.program, true)}`);
  if (step.run?.codeFrom.length || step.run?.stdinFrom.length) cues.push('fed');
  for (const host of step.hosts) cues.push('host', `host:${domainOf(canonical(host.replace(/\.$/, ''), true))}`);
  for (const { effect, places } of targets) {
    cues.push(effect.recursive ? `${effect.access}**` : effect.access);
    if (effect.recursive) continue;
    for (const { names } of places) {
      for (const name of names) cues.push(`${effect.access}/${name.toLowerCase()}`);
      cues.push(`${effect.access}*${extensionOf(names.at(-1) ?? '').toLowerCase()}`);
    }
  }
  return cues;
}
