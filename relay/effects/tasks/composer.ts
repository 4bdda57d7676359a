// The scripts of a composer.json.
import * as v from 'valibot';
import type { Running } from '../invoke.ts';
import { UNKNOWN_VALUE, type Value } from '../value.ts';
import { lineOfKey, parseJson } from './packages.ts';
import { findIn, folderOf, runTaskCode } from './task-file.ts';
import { readCommandLine, textsOf, withArguments, wordSet } from './words.ts';

const VALUED = wordSet('-d --working-dir --timeout');
const Commands = v.fallback(v.union([v.string(), v.array(v.string())]), []);
const Manifest = v.fallback(v.object({ scripts: v.record(v.string(), Commands) }), { scripts: {} });
const PHP_CALLBACK = /^[\w\\]+::\w+$/;

/** `@php` and `@composer` name those programs, and any other `@name` is another script. */
const asShellCode = (command: string): string =>
  command
    .replace(/^@(php|composer)(?= )/, '$1')
    .replace(/^@putenv /, 'export ')
    .replace(/^@(\S+)/, 'composer run-script $1 --');

export function composer(running: Running): Value | undefined {
  const line = readCommandLine(textsOf(running.args), VALUED);
  const [name = '', ...args] = line.operands.slice(/^run(?:-script)?$/.test(line.operands[0] ?? '') ? 1 : 0);
  const file = findIn(line.values('-d', '--working-dir').at(-1) ?? '.', ['composer.json'], running);
  const { scripts } = v.parse(Manifest, file && parseJson(file));
  if (!file || !Object.hasOwn(scripts, name)) return undefined;
  for (const command of [scripts[name] ?? []].flat()) {
    if (PHP_CALLBACK.test(command)) continue;
    const code = withArguments(asShellCode(command), [...args, ...line.passed]);
    runTaskCode({ file, line: lineOfKey(file, 'scripts', name), code, cwd: folderOf(file.path) }, running);
  }
  return UNKNOWN_VALUE;
}
