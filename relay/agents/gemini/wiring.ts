import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { messageOf } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { committedCommand, entriesIn } from '../formats/hook-entries.ts';
import { lenient } from '../formats/payload.ts';
import { readSettings, type Settings } from '../formats/settings-file.ts';
import { isTrustedFolder } from '../formats/trusted-folders.ts';
import { type Obstacle, type Place, probeOf, type Scope, type Wiring } from '../wiring.ts';
import { adapter } from './adapter.ts';

/** What /hooks shows, and what `hooksConfig.disabled` would list. */
const HOOK_NAME = 'holdgate';

/** In milliseconds. Gemini runs the tool once a hook times out, and its own minute is too short for a rule's script. */
const TIMEOUT = 600_000;

const SYNTAX = { comments: true };

const HOOKS_CONFIG = {
  hooksConfig: v.object({ enabled: v.optional(v.unknown()), disabled: v.fallback(v.array(v.unknown()), []) }),
};
const NoFolderTrust = v.object({ security: v.object({ folderTrust: v.object({ enabled: v.literal(false) }) }) });

const geminiHome = ({ env, userHome }: Place): string => adapter.agentHome(env, userHome);

const settingsPath = (scope: Scope, place: Place): string =>
  join(scope === 'user' ? geminiHome(place) : join(place.project, '.gemini'), 'settings.json');

function managedPath(platform: string, env: NodeJS.ProcessEnv): string {
  const folder = platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';
  return env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(folder, 'settings.json');
}

const systemPath = ({ env }: Place): string => managedPath(process.platform, env);

function obstaclesIn(path: string): Obstacle[] {
  let settings: Settings;
  try {
    settings = readSettings(path, SYNTAX).settings;
  } catch (error) {
    return [{ problem: `${messageOf(error)} Gemini does not start with it.`, fix: 'Mend the file.' }];
  }
  const { enabled, disabled = [] } = lenient(HOOKS_CONFIG, settings).hooksConfig ?? {};
  if (enabled === false) {
    return [
      { problem: `${path}: "hooksConfig.enabled" is false, which turns hooks off.`, fix: 'Remove that setting.' },
    ];
  }
  if (!disabled.includes(HOOK_NAME)) return [];
  return [{ problem: `${path}: "hooksConfig.disabled" lists ${HOOK_NAME}.`, fix: 'Take it off that list.' }];
}

function isTrusted(place: Place): boolean {
  const { env, project } = place;
  if (env.GEMINI_RESTRICTED_MODE === 'true' || env.GEMINI_CLI_TRUST_WORKSPACE === 'false') return false;
  if (env.GEMINI_CLI_TRUST_WORKSPACE === 'true') return true;
  const files = [systemPath(place), settingsPath('user', place)];
  if (files.some((path) => v.is(NoFolderTrust, readSettings(path, SYNTAX).settings))) return true;
  const rules = readSettings(
    env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(geminiHome(place), 'trustedFolders.json'),
    SYNTAX,
  );
  return isTrustedFolder(project, rules.settings);
}

const overrides = (place: Place): Obstacle[] =>
  [settingsPath('user', place), settingsPath('project', place), systemPath(place)].flatMap(obstaclesIn);

function obstacles(place: Place): Obstacle[] {
  const own = [settingsPath('user', place), settingsPath('project', place)];
  const found = overrides(place);
  try {
    // A managed machine is wired for every user, and one who has never run Gemini has nothing to trust.
    const files = existsSync(geminiHome(place)) ? [...own, systemPath(place)] : own;
    const isWired = files.some((path) => entriesIn(readSettings(path, SYNTAX).settings).length > 0);
    if (!isWired || isTrusted(place)) return found;
  } catch (error) {
    return found.length > 0 ? found : [{ problem: messageOf(error), fix: 'Mend the file.' }];
  }
  const problem = `${place.project} is not a trusted folder, and Gemini runs no hooks there, not even the user's.`;
  return [...found, { problem, fix: 'Start `gemini` there and trust the folder, or run /permissions.' }];
}

export const wiring: Wiring = {
  name: adapter.name,
  program: 'gemini',
  scopes: ['user', 'project'],
  syntax: SYNTAX,
  events: ['SessionStart', 'BeforeAgent', 'BeforeTool', 'AfterTool', 'AfterAgent', 'SessionEnd'],
  settingsPath,
  managedPath,
  handler(event, scope, home, place) {
    // Gemini takes a missing command for a refusal, which would lock it out once Holdgate's home is removed.
    const launcher = shellQuote(home.launcher);
    const own = `test -x ${launcher} && exec ${launcher} ${adapter.name} ${event}`;
    const command = scope === 'project' ? committedCommand(home, place, adapter.name, event) : own;
    return { type: 'command', name: HOOK_NAME, command, timeout: TIMEOUT };
  },
  obstacles,
  obstaclesIn,
  overrides,
  shell: () => 'bash',
  caveat: 'It runs no hooks in a folder that is not trusted.',
  probe: probeOf('BeforeTool'),
};
