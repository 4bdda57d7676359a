import { appendFileSync, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { CALLER_VARIABLES } from '../agents/index.ts';
import { lazy } from '../base/lazy.ts';
import { shellQuote } from '../base/shell-quote.ts';
import type { World } from '../effects/world.ts';
import type { Requests } from '../engine/op.ts';
import type { Services } from '../engine/services.ts';
import type { CallerEnv } from '../host/caller-env.ts';
import type { Home } from '../host/home.ts';
import { currentInstallation, type Installation } from '../host/installation.ts';
import { findOnPath } from '../host/path-search.ts';
import { runProgram } from '../host/run-program.ts';
import { scriptRunner } from '../host/scripts.ts';
import type { StoreHandle } from '../store/store-handle.ts';

const GIT_TIMEOUT_MS = 3000;
const ON_PATH_KEY = 'command.on_path';

export interface Surroundings {
  home: Home;
  store: StoreHandle;
  env: CallerEnv;
  world: World;
  session: string;
  installation?: Installation | undefined;
}

const isOnPath = (env: CallerEnv): boolean => findOnPath('holdgate', env.PATH).length > 0;

const commandIn = (home: Home): string | undefined => [home.managed.command, home.command].find(existsSync);

export function servicesFor({ home, store, env, world, session, installation }: Surroundings): Services {
  const run: Services['run'] = (argv, options) => {
    // Pass only the variables that the hook sends, so that the relay and the fallback run the same thing.
    const own = Object.fromEntries(
      Object.entries(env).filter(([name, value]) => value && CALLER_VARIABLES.includes(name)),
    );
    const cwd = options.cwd ?? world.roots[0];
    return runProgram(argv, { ...options, cwd, env: { ...own, PWD: cwd, ...options.env } });
  };
  // The handle looks at the file each time, and one event may ask a dozen times.
  const opened = lazy(() => store.get());
  return {
    home,
    env,
    run,
    store: opened,
    installation: () => installation ?? currentInstallation(),
    runScript: scriptRunner(home, env, world),
    async git(...args) {
      // The agent may be running git too, and must never find the index locked by a hook.
      const argv = ['git', '--no-optional-locks', '-c', 'core.quotePath=false', ...args];
      const { code, stdout } = await run(argv, { timeoutMs: GIT_TIMEOUT_MS });
      return code === 0 ? stdout : undefined;
    },
    command() {
      const command = commandIn(home);
      return !command || isOnPath(env) || opened().recall(session, ON_PATH_KEY) ? 'holdgate' : shellQuote(command);
    },
  };
}

/** At the start of a session, lets the agent's shell find `holdgate`, since the allow rule knows it by that name. */
export function putCommandOnPath({ home, env }: Services, requests: Requests): void {
  const file = env.CLAUDE_ENV_FILE;
  const command = commandIn(home);
  if (!file || !command) return;
  // A `holdgate` that is already on PATH must still use the hook's home, or its note would release no hold.
  const assignment = isOnPath(env)
    ? `HOLDGATE_HOME=${shellQuote(home.root)}`
    : `PATH="$PATH":${shellQuote(dirname(command))}`;
  requests.remember(ON_PATH_KEY, () => true);
  requests.afterCommit(() => appendFileSync(file, `export ${assignment}\n`));
}
