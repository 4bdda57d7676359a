import { join } from 'node:path';
import { attempt, messageOf } from '../../base/errors.ts';
import type { Home } from '../../host/home.ts';
import { committedCommand, entriesIn, type Handler } from '../formats/hook-entries.ts';
import { isObject, readSettings, type Settings } from '../formats/settings-file.ts';
import { type Obstacle, type Place, probeOf, SCOPES, type Scope, type Wiring } from '../wiring.ts';
import { adapter } from './adapter.ts';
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
  if (scope === 'user') return join(adapter.agentHome(env, userHome), 'settings.json');
  return join(project, '.claude', scope === 'project' ? 'settings.json' : 'settings.local.json');
}

/** `command` is the launcher itself and never bash: a client too old to know `args` would run the event as a script. */
function handler(event: string, scope: Scope, home: Home, place: Place): Handler {
  // Without this, a call runs when its hook is missing, slow or broken. A prompt is never held up by a failure.
  const closed = adapter.gates.includes(event) && { onFailure: 'block' };
  // Copilot CLI reads a project's two files, drops `args`, and gives `command` to a shell.
  if (scope === 'user') return { type: 'command', command: home.launcher, args: [adapter.name, event], ...closed };
  // Output from BASH_ENV would void Copilot's holds and blocked prompts, whatever the status. Claude Code ignores `env`.
  // Copilot runs both files' hooks, and the second variable tells one from the other.
  const env = { BASH_ENV: '', ...(scope === 'local' && { HOLDGATE_WIRING: scope }) };
  return { type: 'command', command: committedCommand(home, place, adapter.name, event), env, ...closed };
}

const offObstacle = (path: string, off: string | undefined): Obstacle[] =>
  off ? [{ problem: `${path}: ${off}, which turns hooks off.`, fix: 'Remove that setting.' }] : [];

function obstaclesIn(path: string): Obstacle[] {
  let settings: Settings;
  try {
    settings = readSettings(path).settings;
  } catch (error) {
    return [{ problem: `${messageOf(error)} Claude Code loads no hooks from it.`, fix: 'Mend the file.' }];
  }
  const obstacles = offObstacle(path, offSwitch(settings));
  const mistyped = entriesIn(settings).length > 0 && mistypedKey(settings);
  if (mistyped)
    obstacles.push({
      problem: `${path}: ${mistyped}, so Claude Code drops the file's hooks.`,
      fix: 'Correct the value.',
    });
  return obstacles;
}

/** The client ignores a file that it cannot read. */
const settingsIn = (path: string): Settings => attempt(() => readSettings(path).settings) ?? {};

/** The organisation's obstacles, and those that `find` sees in the user's files, unless the hooks are beyond their reach. */
function withManaged(place: Place, find: (path: string) => Obstacle[]): Obstacle[] {
  const { isWired, obstacles } = managedSettings(place);
  const own = isWired ? [managedPath(process.platform, place.env)] : SCOPES.map((scope) => settingsPath(scope, place));
  const found = [...[...new Set(own)].flatMap(find), ...obstacles];
  return found.filter((obstacle, index) => found.findIndex(({ problem }) => problem === obstacle.problem) === index);
}

function obstacles(place: Place): Obstacle[] {
  const variable = offVariable(place.env);
  return [
    ...withManaged(place, obstaclesIn),
    ...(variable ? [{ problem: `${variable} is set, which turns hooks off.`, fix: 'Unset it.' }] : []),
  ];
}

function openedProjects({ env, userHome }: Place): string[] {
  const { projects } = settingsIn(join(env.CLAUDE_CONFIG_DIR || userHome, '.claude.json'));
  return isObject(projects) ? Object.keys(projects) : [];
}

export const wiring: Wiring = {
  name: adapter.name,
  program: 'claude',
  scopes: SCOPES,
  events: EVENTS,
  settingsPath,
  managedPath,
  handler,
  noteRule: 'Bash(holdgate note *)',
  obstacles,
  obstaclesIn,
  overrides: (place) => withManaged(place, (path) => offObstacle(path, offSwitch(settingsIn(path)))),
  openedProjects,
  caveat: 'A session started with --bare or --safe-mode runs no hooks.',
  probe: probeOf('PreToolUse'),
};
