import { appliesTo, listed, type Match, pathConditionsOf } from '../../schema/match.ts';
import { runConditionsOf } from '../rules/run-matcher.ts';
import { quoted } from './problems.ts';
import type { KeyPath } from './read-document.ts';

export interface Fault {
  path: KeyPath;
  message: string;
}

/** What is well formed and yet could never match, which would leave a rule silently off. */
export function* matchFaults(match: Match, path: KeyPath): Generator<Fault> {
  if (!appliesTo(match, 'call') && !appliesTo(match, 'prompt')) {
    yield { path, message: 'This asks for a prompt and a tool call at once, which never happens. Use "any".' };
    return;
  }
  for (const key of ['read', 'write', 'delete'] as const) {
    const paths = match[key];
    const globs = listed(paths && pathConditionsOf(paths).path);
    if (globs.length > 0 && globs.every((glob) => glob.startsWith('!'))) {
      const message = `"${key}" has only exclusions. Add what they are taken from, such as "**" for the project.`;
      yield { path: [...path, key], message };
    }
  }
  for (const run of listed(match.run)) {
    if (typeof run === 'string' && run.startsWith('!')) {
      yield { path: [...path, 'run'], message: `${quoted(run)} cannot exclude from "run". Put it under "not".` };
    }
    for (const program of listed(runConditionsOf(run).program).filter((name) => /[\s/]/.test(name))) {
      const fix = program.includes('/') ? 'Leave its folder out' : 'Put the other words under "subcommand"';
      yield { path: [...path, 'run', 'program'], message: `${quoted(program)} is not a program's name. ${fix}.` };
    }
  }
  for (const key of ['any', 'all', 'not'] as const) {
    for (const [index, part] of listed(match[key]).entries()) {
      yield* matchFaults(part, Array.isArray(match[key]) ? [...path, key, index] : [...path, key]);
    }
  }
}
