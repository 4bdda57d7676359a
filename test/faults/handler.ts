// The relay's real handler and store, in this process, with every pack and op on.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { AGENTS } from '../../relay/agents/index.ts';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { HookHandler } from '../../relay/hook/handler.ts';
import { homeAt } from '../../relay/host/home.ts';
import { OPS } from '../../relay/ops/index.ts';
import { writeUserPolicy } from '../../relay/policy/user-policy.ts';
import { StoreHandle } from '../../relay/store/store-handle.ts';
import { fullPolicy } from '../bench/workload.ts';
import { createMachine, DIST } from '../support/machine.ts';

export function createHandler(policy = fullPolicy()) {
  const machine = createMachine();
  const home = homeAt(machine.holdgateHome);
  const store = new StoreHandle(home, 1000);
  const logged: string[] = [];
  const installation = { node: process.execPath, cli: join(DIST, 'holdgate.js') };
  const handler = new HookHandler({
    home,
    store,
    installation,
    ops: OPS,
    now: Date.now,
    log: (line) => logged.push(line),
  });
  const { project: cwd } = machine;
  const env = { ...machine.env, PWD: cwd, CLAUDE_PROJECT_DIR: cwd, GEMINI_PROJECT_DIR: cwd };
  writeUserPolicy(home, 'test', compilePolicy(policy, 'test').policy);

  return {
    machine,
    logged,
    async send(payload: Uint8Array, agent = 'claude-code', wiredFor?: string) {
      const call = { adapter: AGENTS.get(agent), wiredFor, callId: randomUUID(), cwd, env, payload };
      return JSON.parse((await handler.handle(call)).answer);
    },
    close() {
      store.close();
      machine.close();
    },
  };
}
