import { existsSync } from 'node:fs';
import { dirname, join, matchesGlob } from 'node:path';
import { attempt } from '../../base/errors.ts';
import { realPath } from '../../host/world.ts';
import { listIn } from '../formats/payload.ts';
import { readSettings, type Settings } from '../formats/settings-file.ts';
import { LOADER_NAME, loaderFile, loaderHandler } from '../in-process/loader.ts';
import { type Obstacle, type Place, probeOf, type Scope, type Wiring } from '../wiring.ts';

export const agentFolder = (env: NodeJS.Dict<string>, userHome: string): string =>
  env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, () => userHome) || join(userHome, '.pi/agent');

const settingsPath = (scope: Scope, { env, userHome, project }: Place): string =>
  join(scope === 'user' ? agentFolder(env, userHome) : join(project, '.pi'), 'extensions');

/** pi, too, goes on without a file that it cannot read. */
const settingsIn = (path: string): Settings => attempt(() => readSettings(path, { comments: true }).settings) ?? {};

/** `!` excludes by a pattern, `+` takes one path back in, and `-` excludes one path for good. */
function exclusions(folder: string): Obstacle[] {
  const path = join(dirname(folder), 'settings.json');
  const names = [LOADER_NAME, `extensions/${LOADER_NAME}`, join(folder, LOADER_NAME)];
  const entries = listIn(settingsIn(path), 'extensions').map(String);
  const marked = (sign: string): string | undefined =>
    entries.find(
      (one) => one[0] === sign && names.some((name) => matchesGlob(name, one.slice(1).replace(/^\.\//, ''))),
    );
  const entry = marked('-') ?? (marked('+') ? undefined : marked('!'));
  return entry
    ? [{ problem: `${path}: "extensions" has "${entry}", which turns Holdgate off.`, fix: 'Remove it.' }]
    : [];
}

/** The nearest folder with a saved decision decides. */
function isTrusted({ env, userHome, project }: Place): boolean {
  const own = agentFolder(env, userHome);
  const decisions = settingsIn(join(own, 'trust.json'));
  for (let folder = realPath(project); ; folder = dirname(folder)) {
    const decision = decisions[folder];
    if (typeof decision === 'boolean') return decision;
    if (folder === '/') return settingsIn(join(own, 'settings.json')).defaultProjectTrust === 'always';
  }
}

function obstaclesIn(folder: string, place: Place): Obstacle[] {
  if (!existsSync(join(folder, LOADER_NAME))) return [];
  // A project's extension needs trust, which matters only where the user has none.
  const isOnlyOne =
    folder === settingsPath('project', place) && !existsSync(join(settingsPath('user', place), LOADER_NAME));
  if (!isOnlyOne || isTrusted(place)) return exclusions(folder);
  const problem = `${place.project} is not a trusted project, so pi skips ${folder}.`;
  return [...exclusions(folder), { problem, fix: 'Start `pi` there and run /trust.' }];
}

export const wiring: Wiring = {
  name: 'pi',
  program: 'pi',
  scopes: ['user', 'project'],
  form: loaderFile,
  dropsRepeats: true,
  events: ['PreToolUse'],
  settingsPath,
  handler: loaderHandler('pi'),
  obstacles: (place) => wiring.scopes.flatMap((scope) => obstaclesIn(settingsPath(scope, place), place)),
  obstaclesIn,
  overrides: () => [],
  caveat: '`pi --no-extensions` loads no extensions.',
  probe: probeOf('PreToolUse'),
};
