import { join } from 'node:path';
import { messageOf } from '../../errors.ts';
import { realDisk } from '../../host/disk.ts';
import { fileStamp } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import { committedCommand, entriesIn, type Handler } from '../wiring/hook-entries.ts';
import { readSettings } from '../wiring/settings-file.ts';
import { type Place, probeOf, SCOPES, type Scope, type Trap, type Wiring } from '../wiring/wiring.ts';
import { claudeCode } from './adapter.ts';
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
  if (scope !== 'project') return { type: 'command', command: home.launcher, args: [claudeCode.name, event] };
  return { type: 'command', command: committedCommand(home, place, claudeCode.name, event) };
}

const managedFolder = (platform: string, env: NodeJS.ProcessEnv): string =>
  env.HOLDGATE_CLAUDE_MANAGED_DIR ||
  (platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code');

/** A drop-in, so that a package need not own the organisation's own managed-settings.json. */
const managedPath = (platform: string, env: NodeJS.ProcessEnv): string =>
  join(managedFolder(platform, env), 'managed-settings.d', '50-holdgate.json');

function managedFiles({ env }: Place): string[] {
  const folder = managedFolder(process.platform, env);
  const dropIns = join(folder, 'managed-settings.d');
  const extra = realDisk.list(dropIns).filter((name) => name.endsWith('.json'));
  return [join(folder, 'managed-settings.json'), ...extra.map((name) => join(dropIns, name))];
}

function trapsIn(path: string, managed: boolean = false): Trap[] {
  let settings: ReturnType<typeof readSettings>['settings'];
  try {
    settings = readSettings(path).settings;
  } catch (error) {
    return [{ problem: `${messageOf(error)} Claude Code loads no hooks from it.`, fix: 'Mend the file.' }];
  }
  const traps: Trap[] = [];
  const remove = managed ? "Ask your organisation's admin." : 'Remove that setting.';
  const off = offSwitch(settings);
  if (off) traps.push({ problem: `${path}: ${off}, which turns hooks off.`, fix: remove });
  if (managed && settings.allowManagedHooksOnly === true) {
    traps.push({ problem: `${path}: "allowManagedHooksOnly" is true, so users' hooks do not run.`, fix: remove });
  }
  const mistyped = entriesIn(settings).length > 0 && mistypedKey(settings);
  if (mistyped)
    traps.push({ problem: `${path}: ${mistyped}, so Claude Code drops the file's hooks.`, fix: 'Correct the value.' });
  return traps;
}

function traps(place: Place): Trap[] {
  const variable = offVariable(place.env);
  // Users' settings cannot turn managed hooks off, and "allowManagedHooksOnly" leaves them running.
  const isManaged = fileStamp(managedPath(process.platform, place.env)) !== '';
  const own = isManaged ? [] : [...new Set(SCOPES.map((scope) => settingsPath(scope, place)))];
  return [
    ...own.flatMap((path) => trapsIn(path)),
    ...managedFiles(place).flatMap((path) => trapsIn(path, !isManaged)),
    ...(variable ? [{ problem: `${variable} is set, which turns hooks off.`, fix: 'Unset it.' }] : []),
  ];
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
  trapsIn: (path) => trapsIn(path),
  caveat: 'A session started with --bare or --safe-mode runs no hooks.',
  probe: probeOf('PreToolUse'),
};
