#!/usr/bin/env node
// Loads nothing until it knows that this Node can run the rest.
import process from 'node:process';

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  console.error(`holdgate-server needs Node 22.19 or later; this is Node ${process.versions.node}.`);
  process.exit(1);
}

// Some versions of Node warn that node:sqlite is experimental, which nobody who runs the server can act on.
process.removeAllListeners('warning').on('warning', ({ name, message }) => {
  if (!(name === 'ExperimentalWarning' && message.includes('SQLite'))) console.error(`${name}: ${message}`);
});

await import('./node.ts');
