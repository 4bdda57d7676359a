import { join } from 'node:path';
import { shellQuote } from '../../base/shell-quote.ts';
import { committedLauncher } from '../formats/hook-entries.ts';
import type { Wiring } from '../wiring.ts';
import { adapter, EVENTS } from './adapter.ts';
import { hookFiles } from './hook-files.ts';

/** Cline ignores a hook's exit status, so a launcher that fails or refuses after a crash is put into words for it. */
const AFTER_CRASH = JSON.stringify({
  cancel: true,
  errorMessage: 'Refused by Holdgate: it failed while checking this call. Run holdgate doctor.',
});

export const wiring: Wiring = {
  name: adapter.name,
  program: 'cline',
  scopes: ['user', 'project'],
  form: hookFiles,
  events: [...EVENTS.values()],
  settingsPath: (scope, { env, userHome, project }) =>
    join(scope === 'user' ? adapter.agentHome(env, userHome) : join(project, '.cline'), 'hooks'),
  handler(event, scope, home, place) {
    const launcher = scope === 'project' ? committedLauncher(home, place) : shellQuote(home.launcher);
    const call = `${launcher} ${adapter.name} ${event}`;
    const isGate = adapter.gates.includes(event);
    const run = isGate ? `${call} || echo ${shellQuote(AFTER_CRASH)}` : `exec ${call}`;
    return { type: 'command', command: `test ! -x ${launcher} || ${run}` };
  },
  obstacles: () => [],
  obstaclesIn: () => [],
  overrides: () => [],
  caveat: "`cline --config` and CLINE_DIR move the folder from which it takes the user's hooks.",
  probe: (name, { project }) => ({
    event: 'PreToolUse',
    payload: { hookName: 'tool_call', taskId: 'doctor', workspaceRoots: [project], tool_call: { name, input: {} } },
  }),
};
