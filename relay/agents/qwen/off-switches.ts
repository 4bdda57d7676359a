// What keeps Qwen Code from running hooks.
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import * as v from 'valibot';
import { attempt, messageOf } from '../../base/errors.ts';
import { readIfPresent } from '../../host/files.ts';
import { entriesIn } from '../formats/hook-entries.ts';
import { isObject, readSettings, type Settings } from '../formats/settings-file.ts';
import { isTrustedFolder } from '../formats/trusted-folders.ts';
import type { Obstacle, Place } from '../wiring.ts';
import { folderOf, SYNTAX, settingsLayers, settingsPath } from './settings.ts';

const OFF_VARIABLES = ['QWEN_CODE_SIMPLE', 'QWEN_CODE_SAFE_MODE'];

const Sandboxed = v.object({ tools: v.object({ executionSandbox: v.object({}) }) });
const FolderTrust = v.object({ security: v.object({ folderTrust: v.object({ enabled: v.boolean() }) }) });

const settingsIn = (path: string): Settings => attempt(() => readSettings(path, SYNTAX).settings) ?? {};

const turnsOff = (cause: string): Obstacle => ({
  problem: `${cause}, which turns hooks off.`,
  fix: 'Remove that setting.',
});

function offVariables(variables: unknown, where: string): Obstacle[] {
  const isOn = (name: string): boolean => isObject(variables) && /^\s*(1|true|yes|on)\s*$/i.test(`${variables[name]}`);
  return OFF_VARIABLES.filter(isOn).map((name) => turnsOff(`${name} is set in ${where}`));
}

/** Qwen loads these into its own environment. */
function envFileObstacles(place: Place): Obstacle[] {
  const folders = new Set([folderOf('project', place), place.project, folderOf('user', place), place.userHome]);
  return [...folders]
    .map((folder) => join(folder, '.env'))
    .flatMap((path) =>
      offVariables(
        attempt(() => parseEnv(String(readIfPresent(path) ?? ''))),
        path,
      ),
    );
}

export function obstaclesIn(path: string): Obstacle[] {
  try {
    readSettings(path, SYNTAX);
    return [];
  } catch (error) {
    return [{ problem: `${messageOf(error)} Qwen Code loads no hooks from it.`, fix: 'Mend the file.' }];
  }
}

/** Each of these turns off the hooks of every file, the organisation's too. */
export function overrides(place: Place): Obstacle[] {
  const layers = settingsLayers(place).map((path) => ({ path, settings: settingsIn(path) }));
  const decider = layers.find(({ settings }) => settings.disableAllHooks !== undefined);
  // Qwen takes no sandbox from a project's file.
  const mayConfine = (path: string): boolean =>
    path !== settingsPath('project', place) || path === settingsPath('user', place);
  return [
    ...(decider?.settings.disableAllHooks ? [turnsOff(`${decider.path}: "disableAllHooks" is set`)] : []),
    ...layers
      .filter(({ path, settings }) => mayConfine(path) && v.is(Sandboxed, settings))
      .map(({ path }) => turnsOff(`${path}: "tools.executionSandbox" is set`)),
    ...layers.flatMap(({ path, settings }) => offVariables(settings.env, path)),
    ...envFileObstacles(place),
  ];
}

/** Folder trust is off unless a setting turns it on, and it only ever holds back a project's own hooks. */
function trustObstacles(place: Place): Obstacle[] {
  const path = settingsPath('project', place);
  if (path === settingsPath('user', place) || entriesIn(settingsIn(path)).length === 0) return [];
  const others = settingsLayers(place).filter((layer) => layer !== path);
  if (!others.map(settingsIn).find((settings) => v.is(FolderTrust, settings))?.security.folderTrust.enabled) return [];
  const rules = place.env.QWEN_CODE_TRUSTED_FOLDERS_PATH || join(folderOf('user', place), 'trustedFolders.json');
  if (isTrustedFolder(place.project, settingsIn(rules))) return [];
  return [
    { problem: `Qwen Code reads ${path} only in a trusted folder.`, fix: 'Start `qwen` there and trust the folder.' },
  ];
}

export const obstacles = (place: Place): Obstacle[] => [
  ...settingsLayers(place).flatMap(obstaclesIn),
  ...overrides(place),
  ...offVariables(place.env, 'the environment'),
  ...trustObstacles(place),
];
