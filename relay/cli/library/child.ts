import { type ChildProcess, spawn } from 'node:child_process';
import { constants } from 'node:os';
import { hasCode, messageOf } from '../../base/errors.ts';
import type { RunOptions, RunResult } from './types.ts';

export const CANNOT_RUN = 126;
const NOT_FOUND = 127;
const MAX_CAPTURED = 16_000_000;

export type Ending = Pick<RunResult, 'exitCode' | 'signal' | 'error' | 'stdout' | 'stderr'>;

export interface ChildOptions extends Pick<RunOptions, 'stdio' | 'signal'> {
  cwd: string;
  env: NodeJS.ProcessEnv;
  onStart?: ((child: ChildProcess) => void) | undefined;
}

export const notStarted = (exitCode: number, error: string | null): Ending => ({
  exitCode,
  error,
  signal: null,
  stdout: '',
  stderr: '',
});

/** Runs a command that has been allowed. It stays in the caller's process group, so that it keeps the terminal. */
export function runChild([program = '', ...args]: readonly string[], options: ChildOptions): Promise<Ending> {
  const { cwd, env, stdio = 'inherit', signal: abort } = options;
  const output = { stdout: '', stderr: '' };
  let stop = (): void => {};
  return new Promise<Ending>((resolve, reject) => {
    abort?.throwIfAborted();
    const child = spawn(program, args, { cwd, env, stdio: stdio === 'capture' ? ['ignore', 'pipe', 'pipe'] : stdio });
    child.on('error', (error) => child.pid === undefined && reject(error));
    child.on('close', (code, signal) => {
      const exitCode = code ?? 128 + (signal ? constants.signals[signal] : 0);
      const [stdout, stderr] = [output.stdout.slice(-MAX_CAPTURED), output.stderr.slice(-MAX_CAPTURED)];
      resolve({ exitCode, signal, error: null, stdout, stderr });
    });
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]?.setEncoding('utf8').on('data', (text: string) => {
        output[name] += text;
        if (output[name].length > 2 * MAX_CAPTURED) output[name] = output[name].slice(-MAX_CAPTURED);
      });
    }
    stop = () => void child.kill();
    abort?.addEventListener('abort', stop);
    options.onStart?.(child);
  })
    .catch((error) => {
      if (hasCode(error, 'ENOENT')) return notStarted(NOT_FOUND, `${program}: command not found`);
      return notStarted(CANNOT_RUN, `${program}: ${hasCode(error, 'EACCES') ? 'not executable' : messageOf(error)}`);
    })
    .finally(() => abort?.removeEventListener('abort', stop));
}
