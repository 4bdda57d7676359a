#!/usr/bin/env node
// Loads nothing until it knows that this Node can run the rest.
import { isSuitableNode, SUITABLE_NODE } from '../../schema/node-version.ts';

/** EX_UNAVAILABLE, which tells the launcher to try another Node. */
const CANNOT_RUN_HERE = 69;

if (process.platform === 'win32') {
  console.error('holdgate does not run on native Windows. Install it and the agent inside WSL: https://aka.ms/wsl');
  process.exit(CANNOT_RUN_HERE);
}

if (!isSuitableNode(process.versions.node)) {
  console.error(`holdgate needs ${SUITABLE_NODE}; this is Node ${process.versions.node}.`);
  process.exit(CANNOT_RUN_HERE);
}

// Some versions of Node warn that node:sqlite is experimental, which no user can act on.
process.removeAllListeners('warning');

const command = /^[a-z]+$/.exec(process.argv[2] ?? '')?.[0];
const home = process.env.HOLDGATE_HOME || `${process.env.HOME}/.holdgate`;

/** No home is made for the sake of a cache. The relay has a cache of its own, since it runs under other V8 flags. */
function cachePath(): string | undefined {
  const hasHome = process.getBuiltinModule('node:fs').existsSync(home);
  const folder = process.env.NODE_COMPILE_CACHE || (hasHome && `${home}/compile-cache`);
  if (!command || !folder) return undefined;
  return `${folder}/holdgate-${command}${process.execArgv.length > 0 ? '-flagged' : ''}`;
}

const { loadWarm } = await import('./warm-start.ts');
const { main } = loadWarm(`${import.meta.dirname}/cli.cjs`, cachePath) as typeof import('./bundle.ts');
await main(process.argv.slice(2));
