import { basename, dirname, join } from 'node:path';
import { attempt, messageOf } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { realPath } from '../../host/world.ts';
import { committedCommand, entriesIn, handlersIn } from '../formats/hook-entries.ts';
import { readSettings, type SettingsFile } from '../formats/settings-file.ts';
import { type Obstacle, type Place, probeOf, type Wiring } from '../wiring.ts';
import { adapter } from './adapter.ts';
import { hooksFeature, readConfig } from './config.ts';
import { managedForm } from './managed-form.ts';
import { areHooksRequired, requirementObstacles, requirementsPath } from './requirements.ts';
import { definitionHash, stateKey } from './trust.ts';

const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'SubagentStart',
  'SubagentStop',
  'PreCompact',
  'PostCompact',
  'Stop',
  'SessionEnd',
];

const KNOWN_KEYS = ['description', 'hooks'];
const KNOWN_TYPES: unknown[] = ['command', 'mcp_tool', 'prompt', 'agent'];

const codexHome = ({ env, userHome }: Place): string => adapter.agentHome(env, userHome);

/** Codex drops the whole file for any of these. */
function faultIn({ bom, settings }: SettingsFile): string | undefined {
  if (bom) return 'starts with a byte-order mark';
  const key = Object.keys(settings).find((name) => !KNOWN_KEYS.includes(name));
  if (key !== undefined) return `has the unknown key "${key}"`;
  const entry = handlersIn(settings).find(({ handler }) => !KNOWN_TYPES.includes(handler.type));
  return entry && `has a ${entry.event} hook of the unknown type "${entry.handler.type}"`;
}

function trustObstacles({ path, settings }: SettingsFile, home: string): Obstacle[] {
  const config = readConfig(join(home, 'config.toml'));
  const spellings = [path, join(realPath(dirname(path)), 'hooks.json')];
  const skipped = entriesIn(settings).filter((entry) =>
    spellings.every((spelling) => {
      const state = (name: string): unknown => config('hooks', 'state', stateKey(spelling, entry), name);
      return state('trusted_hash') !== definitionHash(entry) || state('enabled') === false;
    }),
  );
  const obstacles: Obstacle[] = [];
  if (skipped.length > 0) {
    const events = skipped.length === EVENTS.length ? '' : ` for ${skipped.map(({ event }) => event).join(', ')}`;
    obstacles.push({
      problem: `Codex skips Holdgate's hooks in ${path}${events}: they are not trusted, or are turned off.`,
      fix: 'Start `codex`, run /hooks, and trust and enable them.',
    });
  }
  const project = dirname(dirname(path));
  if (dirname(path) !== home && config('projects', project, 'trust_level') !== 'trusted') {
    obstacles.push({
      problem: `Codex reads ${path} only in a trusted project.`,
      fix: `Start \`codex\` in ${project} and trust the folder.`,
    });
  }
  return obstacles;
}

function switchObstacles(folder: string, place: Place): Obstacle[] {
  const path = join(folder, 'config.toml');
  try {
    const off = hooksFeature(readConfig(path)) === false && !areHooksRequired(place);
    return off ? [{ problem: `${path} turns the "hooks" feature off.`, fix: 'Remove that setting.' }] : [];
  } catch (error) {
    return [{ problem: messageOf(error), fix: 'Mend the file.' }];
  }
}

function obstaclesIn(path: string, place: Place): Obstacle[] {
  // Managed hooks need no trust.
  if (path === requirementsPath(place.env)) return switchObstacles(codexHome(place), place);
  try {
    const file = readSettings(path);
    if (entriesIn(file.settings).length === 0) return [];
    const fault = faultIn(file);
    if (fault) return [{ problem: `${path} ${fault}, so Codex loads no hooks from it.`, fix: 'Remove that.' }];
    // CODEX_HOME may not be set here, but only that can have put the file in a folder of another name.
    const home = basename(dirname(path)) === '.codex' ? codexHome(place) : dirname(path);
    return [...switchObstacles(home, place), ...trustObstacles(file, home)];
  } catch (error) {
    return [{ problem: `${messageOf(error)} Codex loads no hooks from it.`, fix: 'Mend the file.' }];
  }
}

const overrides = (place: Place): Obstacle[] => [
  ...requirementObstacles(place),
  ...switchObstacles(join(place.project, '.codex'), place),
];

function obstacles(place: Place): Obstacle[] {
  const inProject = join(place.project, '.codex');
  const all = [codexHome(place), inProject].flatMap((folder) => obstaclesIn(join(folder, 'hooks.json'), place));
  const managed = requirementsPath(place.env);
  const isManaged = attempt(() => managedForm.hooksAt(wiring, managed).length);
  return [...all, ...(isManaged ? obstaclesIn(managed, place) : []), ...overrides(place)];
}

export const wiring: Wiring = {
  name: adapter.name,
  program: 'codex',
  scopes: ['user', 'project'],
  events: EVENTS,
  settingsPath: (scope, place) =>
    join(scope === 'user' ? codexHome(place) : join(place.project, '.codex'), 'hooks.json'),
  managedPath: (_platform, env) => requirementsPath(env),
  managedForm,
  needsTrust: true,
  handler: (event, scope, home, place) => ({
    type: 'command',
    command:
      scope === 'project'
        ? committedCommand(home, place, adapter.name, event)
        : `${shellQuote(home.launcher)} ${adapter.name} ${event}`,
    // Without this, a call runs when its hook is missing, slow or broken.
    ...(adapter.gates.includes(event) && { onFailure: 'block' }),
    // The most that Codex allows there, in place of one second.
    ...(event === 'SessionEnd' && { timeout: 3 }),
  }),
  obstacles,
  obstaclesIn,
  overrides,
  shell: ({ env }) => env.SHELL || '/bin/sh',
  caveat: 'A session started with --disable hooks runs no hooks.',
  probe: probeOf('PreToolUse'),
};
