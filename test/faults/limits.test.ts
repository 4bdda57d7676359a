// The costliest inputs known, at and past the stated limits, in a process with a small heap.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../relay/effects/limits.ts';
import { MAX_EVENT_BYTES } from '../../relay/hook/event-limits.ts';
import { jsonLines, run } from '../support/machine.ts';
import { IS_LONG } from './chaos.ts';
import { HEAVY_COMMANDS, HEAVY_EVENTS, HEAVY_POLICIES } from './heavy-inputs.ts';

const HEAP_MB = 256;
/** Of processor time, and ten times what any input takes: only a cost that outgrows the input reaches it. */
const DEADLINE_MS = 15_000;

async function reasonsUnderCap(kind, size, names) {
  const program = [process.execPath, `--max-old-space-size=${HEAP_MB}`, join(import.meta.dirname, 'under-cap.ts')];
  const { status, stdout, stderr } = await run([...program, kind, String(size), ...names], { timeout: 800_000 });
  const results = jsonLines(stdout);
  expect(status, `${names[results.length]}: ${stderr}`).toBe(0);
  expect(results.filter(({ ms, logged }) => ms > DEADLINE_MS || logged.length > 0)).toEqual([]);
  return Object.fromEntries(results.map(({ name, reason }) => [name, reason ?? 'passed']));
}

const PASSED = /^passed$/;

test.for([
  {
    kind: 'commands',
    size: LIMITS.characters - 1_000,
    all: HEAVY_COMMANDS,
    expected: {
      'heredoc text': PASSED,
      'git commands': /more than 10,000 simple commands/,
      'paths deleted': /more than 10,000 paths/,
      'open heredocs': /more than 5,000 heredocs/,
      'open braces': /more than 200,000 of the characters/,
      words: /more than 200,000 words/,
      'nested defaults': /more than 64 levels/,
      trims: /more than 16,000,000 characters/,
      'one long path': PASSED,
      'python brackets': /more than 400,000 characters of Python/,
    },
  },
  { kind: 'commands', size: 20_000_000, all: {}, expected: { commands: /more than 1,200,000 characters/ } },
  {
    kind: 'events',
    size: MAX_EVENT_BYTES - 2_000_000,
    all: HEAVY_EVENTS,
    expected: {
      'an Edit, done': PASSED,
      'a long path': /more than 16,000,000 characters/,
      'a long folder': /its folder is not a path/,
      'many objects': /more than 500,000 values/,
      'deep lists': /nested more than 200 deep/,
    },
  },
  { kind: 'events', size: 2 * MAX_EVENT_BYTES, all: {}, expected: { 'many texts': /larger than 32 MB/ } },
  {
    kind: 'policies',
    size: 127_000,
    all: HEAVY_POLICIES,
    expected: {
      rules: PASSED,
      'braces in globs': /patterns pass 200,000 characters/,
      'repeats in regexes': /patterns pass 200,000 characters/,
      'one long glob': /at most 2,000 characters/,
      'aliases that double': /Unknown key/,
    },
  },
])('heavy $kind of $size bytes are judged or refused', { timeout: 900_000 }, async ({ kind, size, all, expected }) => {
  const reasons = await reasonsUnderCap(kind, size, Object.keys({ ...(IS_LONG && all), ...expected }));
  for (const [name, reason] of Object.entries(expected)) expect(reasons[name], name).toMatch(reason);
});
