import { spawnSync } from 'node:child_process';
import type { Handler } from '../../agents/formats/hook-entries.ts';
import type { Place } from '../../agents/wiring.ts';
import { truncate } from '../../base/text.ts';
import { PROBE_TOOL } from '../../hook/handler.ts';

const TIMEOUT_MS = 20_000;

/** `noise` is what the shell printed ahead of the answer. */
export type Probed = { pid: number; home: string; ms: number; noise: string } | { failure: string };

/** Runs a hook's command line as the agent would, with a call that Holdgate always refuses. */
export function probeHook(
  { command, args }: Handler,
  payload: object,
  { project, env }: Place,
  shell: string = '/bin/sh',
): Probed {
  const started = performance.now();
  const run = spawnSync(args ? command : shell, args ?? ['-c', command], {
    input: `${JSON.stringify(payload)}\n`,
    cwd: project,
    // A check should leave things as it found them.
    env: { ...env, HOLDGATE_NO_RELAY: '1' },
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
  });
  const ms = performance.now() - started;
  if (run.error) return { failure: run.error.message };

  const start = run.stdout.search(/\{"(?:hookSpecificOutput|decision|permission|permissionDecision)"/);
  const noise = run.stdout.slice(0, Math.max(start, 0)).trim();
  const [, pid, home] =
    new RegExp(`"${PROBE_TOOL} answered by process (\\d+) for (.*?)(?<!\\\\)".*\\}\n$`).exec(run.stdout) ?? [];
  // Noise voids the JSON, and then only status 2 refuses the call.
  const isRefused = run.status === 2 || (run.status === 0 && !noise);
  if (isRefused && pid && home) return { pid: Number(pid), home: JSON.parse(`"${home}"`), ms, noise };
  const said = truncate(`${run.stdout}${run.stderr}`.trim(), 400);
  return { failure: `it ended with ${run.signal ?? `status ${run.status}`} and said ${said || 'nothing'}` };
}
