import type { Agent } from '../agent.ts';
import { textsIn } from '../formats/payload.ts';
import { isFromEitherCopilot, isFromVsCode } from '../vscode/sender.ts';
import { adapter } from './adapter.ts';
import { wiring } from './wiring.ts';

const program = 'copilot';

/**
 * Copilot CLI seldom names a transcript, where Claude Code always names one.
 * Its COPILOT_CLI variable would not do, since a Claude Code that was started from Copilot's shell inherits it.
 */
function isFromCopilot(payload: unknown): boolean {
  if (!isFromEitherCopilot(payload) || isFromVsCode(payload)) return false;
  const { transcript_path: transcript } = textsIn(payload, 'transcript_path');
  return 'stop_reason' in payload || transcript === undefined || transcript.includes('/session-state/');
}

export const copilot: Agent = {
  ...adapter,
  wiring,
  guest: { of: ['claude-code'], sent: isFromCopilot },
  variables: {
    perCall: ['CLAUDE_PROJECT_DIR', 'COPILOT_HOME', 'HOLDGATE_WIRING'],
    inherited: ['COPILOT_HOME', 'HOLDGATE_COPILOT_MANAGED_DIR'],
    markers: ['COPILOT_CLI'],
    inShell: { agentHome: 'COPILOT_HOME' },
  },
  settingsFiles: [
    // Another file's hook could rewrite a call after Holdgate has judged it.
    '{.github,~/.copilot}/hooks/{holdgate,*}.json',
    '.github/copilot/settings{,.local}.json',
    '~/.copilot/{settings,config}.json',
    '$AGENT_HOME/{settings.json,config.json,hooks/holdgate.json}',
    '/etc/github-copilot/**',
  ],
  // Without a keychain, the sign-in is kept in config.json.
  tokenFiles: ['~/.copilot/config.json', '$AGENT_HOME/config.json', '$AGENT_HOME/mcp-{oauth-config,secrets}/**'],
  startsWithoutHooks: [
    { program, options: '--config-dir' },
    { program, env: { '{COPILOT_HOME,HOME}': true } },
  ],
  sessionFolders: 'session-state/*',
};
