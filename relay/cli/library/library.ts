// What `import … from 'holdgate'` gives. It is built to lie beside the command, which it starts for background work.
import { join } from 'node:path';
import * as engine from '../hook-main.ts';
import type { CreateGate } from './types.ts';

export const createGate: CreateGate = (options = {}) =>
  new engine.ProgramGate(options, { node: process.execPath, cli: join(import.meta.dirname, 'holdgate.js') });
