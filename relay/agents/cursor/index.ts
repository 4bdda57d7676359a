import { existsSync } from 'node:fs';
import type { Agent } from '../agent.ts';
import { adapter } from './adapter.ts';
import { cursorFolder } from './paths.ts';
import { wiring } from './wiring.ts';

const isFromCursor = (payload: unknown): boolean =>
  typeof payload === 'object' && payload !== null && 'conversation_id' in payload && 'workspace_roots' in payload;

export const cursor: Agent = {
  ...adapter,
  wiring,
  guest: { of: ['claude-code'], sent: isFromCursor },
  unproven: { title: 'Cursor', isFound: (place) => existsSync(cursorFolder('user', place)) },
  variables: { inherited: ['HOLDGATE_CURSOR_MANAGED_DIR'], shell: ['SHELL'], markers: ['CURSOR_AGENT'] },
  settingsFiles: ['{.,~}/.cursor/hooks.json', '/etc/cursor/**', '/Library/Application Support/Cursor/**'],
  tokenFiles: ['~/.cursor/auth.json', '~/.config/cursor/auth.json'],
  startsWithoutHooks: [{ program: ['cursor', 'cursor-agent'], env: { HOME: true } }],
};
