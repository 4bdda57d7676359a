// A machine can have many copies of the package, such as one in a project's node_modules. The one that enforces is the
// one that the launcher names, and only `install`, `setup` and `upgrade` change that.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { realDisk } from './disk.ts';
import type { Home } from './home.ts';
import type { Installation } from './installation.ts';
import { ownNodeEnv } from './node-settings.ts';
import { realPath } from './world.ts';

const MAX_LAUNCHER_BYTES = 100_000;

/** Reads back the two assignments that `shellQuote` made. */
export function namedIn(launcher: string): Installation | undefined {
  const text = realDisk.readText(launcher, MAX_LAUNCHER_BYTES) ?? '';
  const [node, cli] = ['node', 'cli'].map((name) =>
    new RegExp(`^${name}=((?:'[^']*'|\\\\'|[^'\\s])+)$`, 'm').exec(text)?.[1]?.replace(/'([^']*)'|\\(')/g, '$1$2'),
  );
  return node && cli ? { node, cli } : undefined;
}

export const isSameCopy = (one: Installation, other: Installation): boolean =>
  realPath(one.cli) === realPath(other.cli);

/**
 * An organisation's copy comes before the user's.
 * While the chosen copy is missing any other may stand in, so that rules still hold and policy still arrives.
 */
export const chosenCopy = (home: Home): Installation | undefined =>
  [home.managed.launcher, home.launcher].map(namedIn).find((one) => one && existsSync(one.cli));

/** The copy that enforces, unless it is `own`. */
export function otherChosenCopy(home: Home, own: Installation): Installation | undefined {
  const chosen = chosenCopy(home);
  return chosen && !isSameCopy(chosen, own) ? { ...chosen, cli: realPath(chosen.cli) } : undefined;
}

/** The given copy with its own Node, or with this process's if that one has gone or cannot run it. */
export function withWorkingNode({ node, cli }: Installation): Installation {
  const options = { stdio: 'ignore', env: ownNodeEnv(process.env), timeout: 10_000 } as const;
  const works = node === process.execPath || spawnSync(node, [cli, '--version'], options).status === 0;
  return { node: works ? node : process.execPath, cli };
}
