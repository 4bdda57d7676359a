import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileFile } from '../../relay/cli/policy-file.ts';
import { runExamples } from '../../relay/policy/examples.ts';
import { useGate } from '../support/gate.ts';
import { jsonLines } from '../support/machine.ts';

const EXAMPLES = join(import.meta.dirname, '../../docs/examples');
// A policy in several files is a folder, and its holdgate.yaml includes the others.
const policies = readdirSync(EXAMPLES, { recursive: true }).filter((name) => /(^[^/]+|\/holdgate)\.ya?ml$/.test(name));

test.each(policies)('%s compiles, and each of its rules has examples that hold', (name) => {
  expect(runExamples(compileFile(join(EXAMPLES, name)))).toMatchObject({ failures: [], untested: [] });
});

test("the orchestrator's scripts do what its policy says", async () => {
  const { gate, must, write, read, delivered } = useGate();
  await must(['policy', 'use', join(EXAMPLES, 'orchestrator.yaml')]);
  const publish = (stage) => gate.check({ command: 'npm publish', gear: 'ship', stage });
  expect((await publish('release')).allowed).toBe(true);
  expect((await publish('verify')).reason).toContain('Only the release stage publishes');
  write('draft.txt', '');
  expect((await publish('release')).reason).toContain('uncommitted');
  await delivered();
  expect(jsonLines(read('../holdgate-events.jsonl')).map(({ event }) => event)).toEqual(['on_reject', 'on_reject']);
});
