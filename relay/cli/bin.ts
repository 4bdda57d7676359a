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

// The build makes these of hook-main.ts and main.ts.
const load = process.getBuiltinModule('node:module').createRequire(import.meta.url);
const { main }: typeof import('./main.ts') = load(process.argv[2] === 'hook' ? './hook.cjs' : './cli.cjs');
await main(process.argv.slice(2));
