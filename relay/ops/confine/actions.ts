// Sets up the sandbox for `holdgate run --confine`.
import { basename } from 'node:path';
import { AGENTS } from '../../agents/index.ts';
import { UserError } from '../../base/errors.ts';
import type { World } from '../../effects/world.ts';
import type { Layer } from '../../engine/layer.ts';
import { worldOf } from '../../hook/call.ts';
import type { Home } from '../../host/home.ts';
import { fencesOf, type HostFence } from './fences.ts';
import { mountsOf } from './mounts.ts';
import { startProxy } from './proxy.ts';
import { PROXY_PORT, Scratch, sandboxed, sandboxProblem } from './sandbox.ts';

/** bubblewrap takes 9,000 arguments, and slows down with each mount. */
const MAX_MOUNTS = 1000;
const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);

export interface Confined {
  argv: string[];
  env: NodeJS.ProcessEnv;
  /** What a person should know is not enforced. */
  caveat: string | undefined;
  /** Signals the command itself. Returns false when the sandbox has not started it. */
  signal(signal: NodeJS.Signals): boolean;
  close(): void;
}

function proxyVariables(): NodeJS.ProcessEnv {
  const inside = 'localhost,127.0.0.1,::1';
  const proxies = PROXY_VARIABLES.map((name) => [name, `http://127.0.0.1:${PROXY_PORT}`]);
  return { ...Object.fromEntries(proxies), no_proxy: inside, NO_PROXY: inside, NODE_USE_ENV_PROXY: '1' };
}

function caveatOf(unkept: readonly HostFence[], keepsAny: boolean): string | undefined {
  const rules = [...new Set(unkept.map(({ rule }) => rule))].join(', ');
  if (rules)
    return `The sandbox does not enforce these rules about hosts: ${rules}. It keeps only a list of allowed hosts, on Linux.`;
  return keepsAny
    ? undefined
    : 'The sandbox protects nothing here: no enforced rule that it can back names an existing path.';
}

/** Throws a `UserError` when the command cannot be confined. */
export async function confineCommand(
  argv: readonly string[],
  { cwd, env, home, layers }: { cwd: string; env: NodeJS.ProcessEnv; home: Home; layers: readonly Layer[] },
): Promise<Confined> {
  const fences = fencesOf(layers);
  const hosts = fences.filter((fence) => fence.kind === 'fetch');
  // A list of refused names alone is passed by using an address, and is no reason to take the network away.
  const isProxied = process.platform === 'linux' && hosts.some(({ isAllowList }) => isAllowList);
  const outerProxy = isProxied && PROXY_VARIABLES.find((name) => env[name]);
  if (outerProxy)
    throw new UserError(`${outerProxy} is set, and the rules about hosts cannot be kept through another proxy.`);
  const problem = await sandboxProblem({ needsNetwork: isProxied });
  if (problem) throw new UserError(problem);

  const agents = [...AGENTS.values()].map((adapter) => ({
    adapter,
    world: worldOf({ adapter, env, cwd, projectDir: cwd }, home),
  }));
  const started = agents.find(({ adapter }) => adapter.wiring?.program === basename(argv[0] ?? ''));
  const worlds = agents.map(({ world }) => world) as [World, ...World[]];
  const paths = fences.filter((fence) => fence.kind !== 'fetch');
  const mounts = mountsOf(paths, worlds, started?.world.agentHome);
  if (mounts.length > MAX_MOUNTS)
    throw new UserError(
      `The rules name ${mounts.length} files, and the limit is ${MAX_MOUNTS}. Name whole folders instead.`,
    );

  const scratch = new Scratch();
  const stopProxy = isProxied
    ? await startProxy(scratch.socket, hosts).catch((error) => {
        scratch.close();
        throw error;
      })
    : undefined;
  return {
    argv: [...sandboxed(mounts, scratch, isProxied), ...argv],
    // A relay that started inside would serve every other session from within the sandbox.
    env: { ...env, HOLDGATE_NO_RELAY: '1', ...(isProxied && proxyVariables()) },
    caveat: caveatOf(isProxied ? [] : hosts, isProxied || mounts.length > 0),
    signal: (signal) => scratch.signal('command', signal),
    close() {
      stopProxy?.();
      scratch.close();
    },
  };
}
