// Runs the programs that a policy names, alike from the relay and from the fallback.

import { spawn } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { basename, join } from 'node:path';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { isCarried } from '../../schema/script.ts';
import { attempt, hasCode, messageOf } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import type { World } from '../effects/world.ts';
import type { CallerEnv } from './caller-env.ts';
import { readIfPresent, replaceFile } from './files.ts';
import type { Home } from './home.ts';

export interface ScriptJob {
  argv: readonly string[];
  /** Added after `argv`, and never taken for files of the policy. */
  args: readonly string[];
  files: CompiledPolicy['files'];
  input: string;
  timeoutMs: number;
}

export interface ScriptResult {
  /** `failed` is a script that gave no answer: it did not start, crashed or ran out of time. */
  status: 'passed' | 'refused' | 'failed';
  /** Such as "exited with 1". */
  ending: string;
  /** The last of what it printed. */
  output: string;
}

/** Never rejects. */
export type RunScript = (job: ScriptJob) => Promise<ScriptResult>;

const MAX_KEPT_OUTPUT = 16_000;
const LAST_OUTPUT_MS = 200;

/**
 * The script's group ends when descriptor 3 closes, which it also does if this process is killed.
 * The words arrive as "$@", so the shell never reads them as syntax.
 */
const TETHERED = '( (read _ <&3; kill -KILL 0) & ) >/dev/null 2>&1; exec "$@" 3<&- 2>&1';

/** What a script finds around it. */
export interface ScriptPlace {
  cwd: string;
  env: Record<string, string>;
}

/** Only what travels with every call, so that it makes no difference which process runs the script. */
export const scriptPlace = (home: Home, caller: CallerEnv, world: World, role: 'script' | 'handler'): ScriptPlace => ({
  cwd: world.cwd,
  env: {
    PATH: caller.PATH || '/usr/local/bin:/usr/bin:/bin',
    HOME: world.home,
    TMPDIR: world.tempDirs[0],
    HOLDGATE_HOME: home.root,
    HOLDGATE_PROJECT_DIR: world.roots[0],
    HOLDGATE_INSIDE: role,
  },
});

function isIntact(path: string, text: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return readIfPresent(path)?.toString() === text;
  } catch {
    return false;
  }
}

/** Puts a private copy in place of each file that travelled in the policy. A copy that was changed is rewritten. */
export function localArgv(
  home: Home,
  { argv, files = {} }: Pick<ScriptJob, 'argv' | 'files'>,
  userHome: string,
): string[] {
  return argv.map((word, index) => {
    if (!isCarried(word, index)) return word.replace(/^~(?=\/)/, () => userHome);
    const text = files[word];
    if (text === undefined) throw new Error('it has changed or gone since `holdgate trust`');
    const copy = join(home.scripts, sha256(text), basename(word));
    if (!isIntact(copy, text)) replaceFile(copy, text, 0o700);
    return copy;
  });
}

function resultOf(code: number | null, signal: string | null): Omit<ScriptResult, 'output'> {
  if (signal) return { status: 'failed', ending: `was ended by ${signal}` };
  if (code === 127) return { status: 'failed', ending: 'or a program that it needs was not found' };
  if (code === 126) return { status: 'failed', ending: 'or a program that it needs could not be run' };
  return { status: code === 0 ? 'passed' : 'refused', ending: `exited with ${code}` };
}

/** Nothing that the program started in its process group outlives it or its time limit. */
export function runTethered(
  argv: string[],
  input: string,
  timeoutMs: number,
  place: ScriptPlace,
): Promise<ScriptResult> {
  return new Promise((resolve, reject) => {
    const child = spawn('/bin/sh', ['-c', TETHERED, 'holdgate', ...argv], {
      ...place,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    });
    child.on('error', reject);
    if (child.pid === undefined) return;
    const group = -child.pid;
    let output = '';
    let result: Omit<ScriptResult, 'output'> | undefined;
    let timer = setTimeout(
      () => end({ status: 'failed', ending: `gave no answer in ${timeoutMs / 1000}s` }),
      timeoutMs,
    );

    function end(first: Omit<ScriptResult, 'output'>): void {
      if (result) return;
      result = first;
      // The group may be gone already.
      attempt(() => process.kill(group, 'SIGKILL'));
      const finish = (): void => {
        clearTimeout(timer);
        for (const stream of child.stdio) stream?.destroy();
        resolve({ ...first, output });
      };
      clearTimeout(timer);
      // A process that left the group may hold the output open for ever.
      timer = setTimeout(finish, LAST_OUTPUT_MS);
      child.on('close', finish);
    }

    child.on('exit', (code, signal) => end(resultOf(code, signal)));
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-MAX_KEPT_OUTPUT);
    });
    // A script need not read its input.
    child.stdin?.on('error', () => {}).end(input);
  });
}

export function scriptRunner(home: Home, caller: CallerEnv, world: World): RunScript {
  return async (job) => {
    try {
      // Refusing, where skipping would let a variable lift a rule.
      if (caller.HOLDGATE_INSIDE === 'script') throw new Error('the call comes from a script, and scripts do not nest');
      const argv = [...localArgv(home, job, world.home), ...job.args];
      return await runTethered(argv, job.input, job.timeoutMs, scriptPlace(home, caller, world, 'script'));
    } catch (error) {
      const cause = hasCode(error, 'E2BIG') ? 'the command is too long to be an argument' : messageOf(error);
      return { status: 'failed', ending: `did not start: ${cause}`, output: '' };
    }
  };
}
