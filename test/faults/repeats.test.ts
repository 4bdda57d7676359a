import { expect, test } from 'vitest';
import { claudeCode } from '../../relay/agents/claude-code/index.ts';
import { HookHandler } from '../../relay/hook/handler.ts';
import { homeAt } from '../../relay/host/home.ts';
import { StoreHandle } from '../../relay/store/store-handle.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';

const NO_RELAY = { env: { HOLDGATE_NO_RELAY: '1' } };

test('a looping session is counted in full, on the device and on the server', async () => {
  const [fleet, laptop] = [await useFleet(), useMachine()];
  await fleet.publish(canaryPolicy());
  await fleet.enrol(laptop);
  const home = homeAt(laptop.holdgateHome);
  const store = new StoreHandle(home, 1000);
  const now = Date.now();
  const handler = new HookHandler({ home, store, ops: [], now: () => now, log: expect.unreachable });
  const payload = Buffer.from(laptop.payload('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'touch a' } }));
  for (let call = 0; call < 60; call++) {
    await handler.handle({ adapter: claudeCode, callId: `c${call}`, cwd: laptop.project, env: laptop.env, payload });
  }
  store.close();

  expect((await laptop.holdgate(['rejects'], NO_RELAY)).stdout).toContain('50 times: touch a');
  await laptop.holdgate(['sync'], NO_RELAY);
  await laptop.holdgate(['sync'], NO_RELAY);
  const arrived = await fleet.records('kind=reject');
  expect([arrived.length, arrived.flatMap(({ count }) => count ?? [])]).toEqual([11, [50]]);
  const stats = await fetch(`${fleet.url}/api/v1/stats`, { headers: { authorization: `Bearer ${fleet.adminToken}` } });
  expect((await stats.json()).totals.rejects.enforced).toBe(60);
});
