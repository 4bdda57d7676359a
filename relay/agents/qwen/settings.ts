// Where Qwen Code keeps its settings.
import { dirname, join } from 'node:path';
import type { Syntax } from '../formats/settings-file.ts';
import type { Place, Scope } from '../wiring.ts';
import { adapter } from './adapter.ts';

export const SYNTAX: Syntax = { comments: true };

export const folderOf = (scope: Scope, { env, userHome, project }: Place): string =>
  scope === 'user' ? adapter.agentHome(env, userHome) : join(project, '.qwen');

export const settingsPath = (scope: Scope, place: Place): string => join(folderOf(scope, place), 'settings.json');

export function managedPath(platform: string, env: NodeJS.ProcessEnv): string {
  const folder = platform === 'darwin' ? '/Library/Application Support/QwenCode' : '/etc/qwen-code';
  return env.QWEN_CODE_SYSTEM_SETTINGS_PATH || join(folder, 'settings.json');
}

/** The files that Qwen merges, highest first. */
export function settingsLayers(place: Place): string[] {
  const system = managedPath(process.platform, place.env);
  const defaults = place.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json');
  return [...new Set([system, settingsPath('project', place), settingsPath('user', place), defaults])];
}
