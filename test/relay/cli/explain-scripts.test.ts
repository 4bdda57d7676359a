import { expect, test } from 'vitest';
import { useMachine } from '../../support/fixtures.ts';

test('explain shows how each step is reached, and nothing of a file that may not be read', async () => {
  const machine = useMachine();
  machine.write('p.yaml', 'version: 1\nmode: enforce\npacks: [safety]\n');
  machine.write('a.sh', '#!/bin/sh\nsh b.sh\n');
  machine.write('b.sh', 'mkdir out\n');
  machine.write('.env', 'hunter2\n');
  const printed = await machine.must(['explain', '--policy', 'p.yaml', '--', './a.sh; source .env']);
  expect(printed).toMatch(/via +\.\/a\.sh > a\.sh:2 > b\.sh:1\n +run +mkdir out/);
  expect(printed).not.toContain('hunter2');
});
