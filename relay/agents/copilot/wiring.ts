import { dirname, join } from 'node:path';
import { attempt } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { realPath } from '../../host/world.ts';
import { flatFileObstacles, flatHooks } from '../formats/flat-hooks.ts';
import { committedCommand } from '../formats/hook-entries.ts';
import { listIn } from '../formats/payload.ts';
import { readSettings, type Settings } from '../formats/settings-file.ts';
import { type Obstacle, type Place, probeOf, type Scope, type Wiring } from '../wiring.ts';
import { adapter } from './adapter.ts';

/** In seconds. The tool runs once a hook times out, and the usual half minute is too short for a rule's script. */
const TIMEOUT = 600;

const FILE = 'holdgate.json';

/** `disableAllHooks` in one of these turns off every hook but the organisation's. */
const PROJECT_SETTINGS = ['.github/copilot', '.claude'].flatMap((folder) => [
  `${folder}/settings.json`,
  `${folder}/settings.local.json`,
]);

const copilotHome = ({ env, userHome }: Place): string => adapter.agentHome(env, userHome);

const settingsPath = (scope: Scope, place: Place): string =>
  join(scope === 'user' ? copilotHome(place) : join(place.project, '.github'), 'hooks', FILE);

const managedPath = (_platform: string, env: NodeJS.ProcessEnv): string =>
  join(env.HOLDGATE_COPILOT_MANAGED_DIR || '/etc/github-copilot', 'policy.d', FILE);

const settingsIn = (path: string): Settings => attempt(() => readSettings(path, { comments: true }).settings) ?? {};

const isWired = (path: string): boolean => Boolean(attempt(() => flatHooks.hooksAt(wiring, path).length));

const offSwitchIn = (path: string): Obstacle[] =>
  settingsIn(path).disableAllHooks === true
    ? [{ problem: `${path}: "disableAllHooks" is true, which turns hooks off.`, fix: 'Remove that setting.' }]
    : [];

const trustedFolders = (place: Place): string[] =>
  listIn(settingsIn(join(copilotHome(place), 'config.json')), 'trustedFolders').filter(
    (one) => typeof one === 'string',
  );

/** A project's hooks need trust, which matters only where no other file has them. */
function lackOfTrust(path: string, place: Place): Obstacle[] {
  const others = [settingsPath('user', place), managedPath(process.platform, place.env)];
  if (others.includes(path) || !isWired(path) || others.some(isWired)) return [];
  const project = realPath(join(path, '../../..'));
  if (trustedFolders(place).some((folder) => join(project, '/').startsWith(join(realPath(folder), '/')))) return [];
  const problem = `${project} is not a trusted folder, so Copilot CLI skips its hooks.`;
  return [{ problem, fix: 'Start `copilot` there and trust the folder, or install with --scope user.' }];
}

const obstaclesIn = (path: string, place: Place): Obstacle[] => [
  ...flatFileObstacles(path, 'Copilot'),
  ...offSwitchIn(path),
  ...lackOfTrust(path, place),
];

function overrides(place: Place): Obstacle[] {
  if (isWired(managedPath(process.platform, place.env))) return [];
  // The home folder's `.claude` is Claude Code's own, and Copilot reads only a project's.
  const inProject = place.project === place.userHome ? [] : PROJECT_SETTINGS.map((file) => join(place.project, file));
  return [join(copilotHome(place), 'settings.json'), ...inProject].flatMap(offSwitchIn);
}

export const wiring: Wiring = {
  name: adapter.name,
  program: 'copilot',
  scopes: ['user', 'project'],
  form: flatHooks,
  // VS Code reads the same files, and knows all of its events by these names.
  events: [
    'SessionStart',
    'UserPromptSubmit',
    'PreToolUse',
    'PostToolUse',
    'PostToolUseFailure',
    'SubagentStart',
    'SubagentStop',
    'PreCompact',
    'Stop',
    'SessionEnd',
  ],
  settingsPath,
  userFolder: copilotHome,
  managedPath,
  handler(event, scope, home, place) {
    // Copilot refuses every call when a hook fails. That is right for a lost launcher, but not once Holdgate is removed.
    const launcher = shellQuote(home.launcher);
    const own = `test ! -d ${shellQuote(dirname(home.launcher))} || exec ${launcher} ${adapter.name} ${event}`;
    const command = scope === 'project' ? committedCommand(home, place, adapter.name, event) : own;
    const isManaged = home.launcher === home.managed.launcher;
    // Output from BASH_ENV would void an answer.
    const env = { BASH_ENV: '', HOLDGATE_WIRING: isManaged ? 'managed' : scope };
    // In a managed file Copilot reads only `bash`, and blocks every prompt without it. VS Code's limit is `timeout`.
    return {
      type: 'command',
      command,
      ...(isManaged && { bash: command }),
      timeoutSec: TIMEOUT,
      timeout: TIMEOUT,
      env,
    };
  },
  obstacles(place) {
    const paths = [managedPath(process.platform, place.env), ...wiring.scopes.map((one) => settingsPath(one, place))];
    return [...paths.flatMap((path) => obstaclesIn(path, place)), ...overrides(place)];
  },
  obstaclesIn,
  overrides,
  openedProjects: trustedFolders,
  caveat: "A session with another COPILOT_HOME runs none of the user's hooks.",
  probe: probeOf('PreToolUse'),
};
