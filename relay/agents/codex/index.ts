import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

export const codex: Agent = {
  ...adapter,
  wiring,
  variables: {
    perCall: ['CODEX_HOME'],
    inherited: ['CODEX_HOME'],
    markers: ['CODEX_THREAD_ID', 'CODEX_SANDBOX'],
    inShell: { agentHome: 'CODEX_HOME' },
  },
  settingsFiles: ['{.,~}/.codex/{hooks.json,config.toml}', '$AGENT_HOME/{hooks.json,config.toml}', '/etc/codex/**'],
  tokenFiles: ['$AGENT_HOME/auth.json'],
  startsWithoutHooks: [
    { program: 'codex', options: { '--disable': '*hooks' } },
    { program: 'codex', options: { '-c': 'features.*hooks*=*false' } },
    { program: 'codex', options: { '--config': 'features.*hooks*=*false' } },
    { program: 'codex', env: { '{CODEX_HOME,HOME}': true } },
  ],
  sessionFolders: 'sessions/*/*/*',
};
