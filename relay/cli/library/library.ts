// What `import … from 'holdgate'` gives. It is built to lie beside the command, which it starts for background work.
import { join, resolve } from 'node:path';
import * as bundle from '../bundle.ts';
import { claudeGuard } from './claude-guard.ts';
import { DEFAULT_TIMEOUT_MS } from './guard-failure.ts';
import { openAiGuards } from './openai-guard.ts';
import type { CreateGate } from './types.ts';

/** A timer overflows at about 25 days, and then fires at once. */
const MAX_TIMEOUT_MS = 86_400_000;

export const createGate: CreateGate = (options = {}) => {
  const { cwd = '.', env = process.env, guardTimeoutMs: timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (!(timeoutMs > 0 && timeoutMs <= MAX_TIMEOUT_MS)) {
    throw new RangeError('guardTimeoutMs takes a number of milliseconds above 0, and at most a day.');
  }
  const { ProgramGate } = bundle.loadGate();
  const gate = new ProgramGate(options, {
    node: process.execPath,
    cli: join(import.meta.dirname, 'holdgate.js'),
  });
  const answerClaude = gate.answerClaude.bind(gate);
  return Object.assign(
    gate,
    claudeGuard({ cwd: resolve(cwd), env, timeoutMs, answerClaude }),
    openAiGuards(gate, timeoutMs),
  );
};
