import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import type { Home } from '../../host/home.ts';
import { committedCommand, entriesIn, type Handler } from '../formats/hook-entries.ts';
import { isObject, readSettings, type Settings } from '../formats/settings-file.ts';
import { type Place, probeOf, SCOPES, type Scope, type Trap, type Wiring } from '../wiring.ts';
import { claudeCode } from './adapter.ts';
import { managedPath, managedSettings } from './managed-sources.ts';
import { mistypedKey, offSwitch, offVariable } from './off-switches.ts';

const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PreSkillShellCommand',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStart',
  'SubagentStop',
  'TaskCreated',
  'TaskCompleted',
  'PreCompact',
  'PostCompact',
  'ConfigChange',
  'Stop',
  'SessionEnd',
];

function settingsPath(scope: Scope, { userHome, project, env }: Place): string {
  if (scope === 'user') return join(claudeCode.agentHome(env, userHome), 'settings.json');
  return join(project, '.claude', scope === 'project' ? 'settings.json' : 'settings.local.json');
}

/**
 * `command` is the launcher itself and never bash: a client too old to know `args` would run the event as a script.
 * There is no `onFailure: "block"`, which would lock the agent out once Holdgate's home is removed.
 */
function handler(event: string, scope: Scope, home: Home, place: Place): Handler {
  // Copilot CLI reads a project's two files, drops `args`, and gives `command` to a shell.
  if (scope === 'user') return { type: 'command', command: home.launcher, args: [claudeCode.name, event] };
  // Output from BASH_ENV would void Copilot's holds and blocked prompts, whatever the status. Claude Code ignores `env`.
  return { type: 'command', command: committedCommand(home, place, claudeCode.name, event), env: { BASH_ENV: '' } };
}

const offTrap = (path: string, off: string | undefined): Trap[] =>
  off ? [{ problem: `${path}: ${off}, which turns hooks off.`, fix: 'Remove that setting.' }] : [];

function trapsIn(path: string): Trap[] {
  let settings: Settings;
  try {
    settings = readSettings(path).settings;
  } catch (error) {
    return [{ problem: `${messageOf(error)} Claude Code loads no hooks from it.`, fix: 'Mend the file.' }];
  }
  const traps = offTrap(path, offSwitch(settings));
  const mistyped = entriesIn(settings).length > 0 && mistypedKey(settings);
  if (mistyped)
    traps.push({ problem: `${path}: ${mistyped}, so Claude Code drops the file's hooks.`, fix: 'Correct the value.' });
  return traps;
}

/** The client ignores a file that it cannot read. */
function settingsIn(path: string): Settings {
  try {
    return readSettings(path).settings;
  } catch {
    return {};
  }
}

/** The organisation's traps, and those that `find` sees in the user's files, unless the hooks are beyond their reach. */
function withManaged(place: Place, find: (path: string) => Trap[]): Trap[] {
  const { isWired, traps } = managedSettings(place);
  const own = isWired ? [managedPath(process.platform, place.env)] : SCOPES.map((scope) => settingsPath(scope, place));
  const found = [...[...new Set(own)].flatMap(find), ...traps];
  return found.filter((trap, index) => found.findIndex(({ problem }) => problem === trap.problem) === index);
}

function traps(place: Place): Trap[] {
  const variable = offVariable(place.env);
  return [
    ...withManaged(place, trapsIn),
    ...(variable ? [{ problem: `${variable} is set, which turns hooks off.`, fix: 'Unset it.' }] : []),
  ];
}

function openedProjects({ env, userHome }: Place): string[] {
  const { projects } = settingsIn(join(env.CLAUDE_CONFIG_DIR || userHome, '.claude.json'));
  return isObject(projects) ? Object.keys(projects) : [];
}

export const claudeCodeWiring: Wiring = {
  name: claudeCode.name,
  program: 'claude',
  scopes: SCOPES,
  events: EVENTS,
  settingsPath,
  managedPath,
  handler,
  noteRule: 'Bash(holdgate note *)',
  traps,
  trapsIn,
  overrides: (place) => withManaged(place, (path) => offTrap(path, offSwitch(settingsIn(path)))),
  openedProjects,
  caveat: 'A session started with --bare or --safe-mode runs no hooks.',
  probe: probeOf('PreToolUse'),
};
