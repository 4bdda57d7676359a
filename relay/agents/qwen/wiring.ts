import { shellQuote } from '../../base/shell-quote.ts';
import { committedCommand } from '../formats/hook-entries.ts';
import { probeOf, type Wiring } from '../wiring.ts';
import { adapter } from './adapter.ts';
import { managedForm } from './managed-form.ts';
import { obstacles, obstaclesIn, overrides } from './off-switches.ts';
import { managedPath, SYNTAX, settingsPath } from './settings.ts';

/** In seconds. Qwen runs the tool once a hook times out, and its own minute is too short for a rule's script. */
const TIMEOUT = 600;

export const wiring: Wiring = {
  name: adapter.name,
  program: 'qwen',
  scopes: ['user', 'project'],
  syntax: SYNTAX,
  managedForm,
  events: [
    'SessionStart',
    'UserPromptSubmit',
    'PreToolUse',
    'PostToolUse',
    'PostToolUseFailure',
    'SubagentStart',
    'SubagentStop',
    'PreCompact',
    'PostCompact',
    'Stop',
    'SessionEnd',
  ],
  settingsPath,
  managedPath,
  handler: (event, scope, home, place) => ({
    type: 'command',
    name: 'holdgate',
    command:
      scope === 'project'
        ? committedCommand(home, place, adapter.name, event)
        : `${shellQuote(home.launcher)} ${adapter.name} ${event}`,
    timeout: TIMEOUT,
    // Output from BASH_ENV would void a question, and the call would run.
    env: { BASH_ENV: '' },
  }),
  obstacles,
  obstaclesIn,
  overrides,
  caveat: 'A session started with --bare or --safe-mode runs no hooks.',
  probe: probeOf('PreToolUse'),
};
