// Runs the real Claude Code on a throw-away machine, against the scripted model, with a dummy key.
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { jsonLines, type Machine, run } from '../support/machine.ts';
import { startMockModel, toolResultsOf } from './mock-model.ts';

export const CLAUDE = join(import.meta.dirname, 'node_modules/@anthropic-ai/claude-code/bin/claude.exe');
const OLDER_CLAUDE = join(import.meta.dirname, 'node_modules/claude-code-older/bin/claude.exe');

export const PLUGIN = join(import.meta.dirname, '../../plugin');

export const QUIET = {
  ANTHROPIC_API_KEY: 'dummy-key',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_AUTOUPDATER: '1',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
};

/** One `claude -p` to its end. `script` has turns for `lead`, and for `subagents` by key. */
export async function claude(
  machine: Machine,
  script,
  { prompt = 'go', allowed = 'Bash,Write,Edit', args = [], env = {}, older = false, timeout = 90_000 } = {},
) {
  const temp = join(machine.root, 'tmp');
  mkdirSync(temp, { recursive: true });
  const model = await startMockModel(script);
  try {
    const argv = [
      older ? OLDER_CLAUDE : CLAUDE,
      '-p',
      prompt,
      '--output-format',
      'stream-json',
      '--verbose',
      '--include-hook-events',
    ];
    const permissions = ['--permission-mode', 'default', ...(allowed ? ['--allowedTools', allowed] : [])];
    const { status, stdout, stderr } = await run([...argv, ...permissions, ...args], {
      cwd: machine.project,
      env: {
        ...machine.env,
        ...QUIET,
        SHELL: '/bin/bash',
        TMPDIR: temp,
        CLAUDE_CODE_TMPDIR: temp,
        ANTHROPIC_BASE_URL: model.url,
        ...env,
      },
      timeout,
      killSignal: 'SIGKILL',
    });
    if (status !== 0) throw new Error(`claude ended with ${status}: ${stderr}${stdout.slice(-2000)}`);
    const messages = jsonLines(stdout);
    const { requests } = model;
    return {
      messages,
      requests,
      result: messages.findLast(({ type }) => type === 'result'),
      toolResults: toolResultsOf(requests),
    };
  } finally {
    await model.close();
  }
}

/** Loads a copy of the plugin, since the client writes its types into the folder. */
export function pluginArgs(machine: Machine) {
  const copy = join(machine.root, 'plugin');
  cpSync(PLUGIN, copy, { recursive: true });
  return ['--plugin-dir', copy];
}

/** From now on, and until a relay starts and rewrites it, the launcher notes each event that it is started for. */
export function watchLauncher(machine: Machine) {
  const [launcher, log] = [join(machine.holdgateHome, 'bin/holdgate-hook'), join(machine.root, 'launched')];
  machine.write(log, '');
  machine.write(launcher, machine.read(launcher).replace('\n', `\necho "$2" >> ${log}\n`));
  return () => machine.read(log).split('\n').filter(Boolean);
}
