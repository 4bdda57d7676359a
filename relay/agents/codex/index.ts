import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

const HOOKS_OFF = ['features*hooks*=*false*', 'hooks{,.*,=*, *}'];

export const codex: Agent = {
  ...adapter,
  wiring,
  variables: {
    perCall: ['CODEX_HOME'],
    inherited: ['CODEX_HOME'],
    shell: ['SHELL'],
    markers: ['CODEX_THREAD_ID', 'CODEX_SANDBOX'],
    inShell: { agentHome: 'CODEX_HOME' },
  },
  settingsFiles: ['{.,~}/.codex/{hooks.json,config.toml}', '$AGENT_HOME/{hooks.json,config.toml}', '/etc/codex/**'],
  tokenFiles: ['$AGENT_HOME/auth.json'],
  startsWithoutHooks: [
    { program: 'codex', options: { '--disable': '*hooks' } },
    // The user's config holds the trust without which no hook runs.
    { program: 'codex', options: '--ignore-user-config' },
    { program: 'codex', subcommand: 'features disable', operands: '*hooks' },
    { program: 'codex', options: { '-c': HOOKS_OFF } },
    { program: 'codex', options: { '--config': HOOKS_OFF } },
    { program: 'codex', env: { '{CODEX_HOME,HOME}': true } },
  ],
  sessionFolders: 'sessions/*/*/*',
};
