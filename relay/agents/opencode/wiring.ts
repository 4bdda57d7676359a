import { join } from 'node:path';
import { loaderFile, loaderHandler } from '../in-process/loader.ts';
import { type Obstacle, type Place, probeOf, type Scope, type Wiring } from '../wiring.ts';
import { managedConfig } from './managed-config.ts';

export const configFolder = (env: NodeJS.Dict<string>, userHome: string): string =>
  join(env.XDG_CONFIG_HOME || join(userHome, '.config'), 'opencode');

const settingsPath = (scope: Scope, { env, userHome, project }: Place): string =>
  join(scope === 'user' ? configFolder(env, userHome) : join(project, '.opencode'), 'plugins');

function managedPath(platform: string, env: NodeJS.ProcessEnv): string {
  const folder = platform === 'darwin' ? '/Library/Application Support/opencode' : '/etc/opencode';
  return join(env.OPENCODE_TEST_MANAGED_CONFIG_DIR || folder, 'opencode.json');
}

const ifSet = ({ env }: Place, variable: string, effect: string): Obstacle[] =>
  /^(1|true|yes|on)$/i.test(env[variable] ?? '')
    ? [{ problem: `${variable} is set, so OpenCode ${effect}.`, fix: 'Unset it.' }]
    : [];

const overrides = (place: Place): Obstacle[] => ifSet(place, 'OPENCODE_PURE', 'loads no plugins');

function obstaclesIn(path: string, place: Place): Obstacle[] {
  const isProjects = path === settingsPath('project', place) && loaderFile.hooksAt(wiring, path).length > 0;
  const skipped = isProjects ? ifSet(place, 'OPENCODE_DISABLE_PROJECT_CONFIG', `skips ${path}`) : [];
  return [...overrides(place), ...skipped];
}

export const wiring: Wiring = {
  name: 'opencode',
  program: 'opencode',
  scopes: ['user', 'project'],
  form: loaderFile,
  dropsRepeats: true,
  managedForm: managedConfig,
  events: ['PreToolUse'],
  settingsPath,
  managedPath,
  handler: loaderHandler('opencode'),
  obstacles: (place) => obstaclesIn(settingsPath('project', place), place),
  obstaclesIn,
  overrides,
  caveat: '`opencode --pure` loads no plugins.',
  probe: probeOf('PreToolUse'),
};
