import { spawn } from 'node:child_process';
import { attempt } from '../base/errors.ts';

const MAX_OUTPUT_LENGTH = 1 << 20;

export interface RunOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  input?: string;
  signal?: AbortSignal;
}

export interface Finished {
  /** Null when it did not exit by itself, and `problem` then says why. */
  code: number | null;
  /** The first megabyte of each. */
  stdout: string;
  stderr: string;
  problem?: string;
}

/** Runs an argv without a shell. At the time limit it is killed, with all that it started. Never rejects. */
export function runProgram([program = '', ...args]: readonly string[], options: RunOptions): Promise<Finished> {
  const { cwd, env, timeoutMs, input, signal: stop } = options;
  const output = { stdout: '', stderr: '' };
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Finished>((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, detached: true }).on('error', reject);
    child.on('close', (code, signal) =>
      resolve({ code, ...output, ...(signal && { problem: `it was ended by ${signal}` }) }),
    );
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text: string) => {
        output[name] += text.slice(0, MAX_OUTPUT_LENGTH - output[name].length);
      });
    }
    child.stdin.on('error', () => {}).end(input);
    const end = (why: string): void => {
      reject(new Error(why));
      child.stdout.destroy();
      child.stderr.destroy();
      // It may have just ended.
      attempt(() => child.pid && process.kill(-child.pid, 'SIGKILL'));
    };
    timer = setTimeout(end, timeoutMs, `it did not finish in ${timeoutMs} ms`);
    const cancel = (): void => end('it was cancelled');
    child.on('close', () => stop?.removeEventListener('abort', cancel));
    if (stop?.aborted) cancel();
    else stop?.addEventListener('abort', cancel);
  })
    .catch((error: Error): Finished => ({ code: null, ...output, problem: error.message }))
    .finally(() => clearTimeout(timer));
}
