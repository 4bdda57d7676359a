#!/usr/bin/env node
// Loads nothing until it knows that this Node can run the rest.
import process from 'node:process';
import { isSuitableNode, SUITABLE_NODE } from '../../schema/node-version.ts';

if (!isSuitableNode(process.versions.node)) {
  console.error(`holdgate-server needs ${SUITABLE_NODE}; this is Node ${process.versions.node}.`);
  process.exit(1);
}

// Some versions of Node warn that node:sqlite is experimental, which nobody who runs the server can act on.
process.removeAllListeners('warning').on('warning', ({ name, message }) => {
  if (!(name === 'ExperimentalWarning' && message.includes('SQLite'))) console.error(`${name}: ${message}`);
});

await import('./node.ts');
