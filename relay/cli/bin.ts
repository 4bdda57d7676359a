#!/usr/bin/env node
// Loads nothing until it knows that this Node can run the rest.

/** EX_UNAVAILABLE, which tells the launcher to try another Node. */
const CANNOT_RUN_HERE = 69;

if (process.platform === 'win32') {
  console.error('holdgate does not run on native Windows. Install it and the agent inside WSL: https://aka.ms/wsl');
  process.exit(CANNOT_RUN_HERE);
}

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  console.error(`holdgate needs Node 22.19 or later; this is Node ${process.versions.node}.`);
  process.exit(CANNOT_RUN_HERE);
}

// Some versions of Node warn that node:sqlite is experimental, which no user can act on.
process.removeAllListeners('warning');

const { createRequire, enableCompileCache } = process.getBuiltinModule('node:module');
const command = /^[a-z]+$/.exec(process.argv[2] ?? '')?.[0];

// V8's code for what a command ran last time saves a third of its start. A home is not made just for that.
const home = process.env.HOLDGATE_HOME || `${process.env.HOME}/.holdgate`;
if (command && process.getBuiltinModule('node:fs').existsSync(home)) {
  enableCompileCache(`${home}/compile-cache/${command}`);
}

// The build makes these of hook-main.ts and main.ts.
const bundle = command === 'hook' ? './hook.cjs' : './cli.cjs';
const { main }: typeof import('./main.ts') = createRequire(import.meta.url)(bundle);
await main(process.argv.slice(2));
