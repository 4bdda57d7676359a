// The installed hook under the company's policy in docs/examples, in a new session and in a long one.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { claudeCode } from '../../relay/agents/claude-code/index.ts';
import { HookHandler } from '../../relay/hook/handler.ts';
import { homeAt } from '../../relay/host/home.ts';
import { OPS } from '../../relay/ops/index.ts';
import { StoreHandle } from '../../relay/store/store-handle.ts';
import { createFleet } from '../support/fleet.ts';
import { createMachine, type Machine } from '../support/machine.ts';
import { contender, interleave } from './hook.ts';
import { against, median, quantile, report } from './measure.ts';

const POLICY = join(import.meta.dirname, '../../docs/examples/company/holdgate.yaml');
const WARM_UP = 20;
const LONG_SESSION = 10_000;

/** Each of these makes a rule read or change the session's memory. */
const REMEMBERED = ['curl https://github.com', 'rm src/old.ts', 'npm test', 'git push', 'echo x > src/a.ts'];

const shellEvent = (command: string) => ({
  transcript_path: 'x'.repeat(350),
  tool_name: 'Bash',
  tool_input: { command },
});

/** Puts calls and their results through the handler in this process, into the machine's own store. */
async function workFor(machine: Machine, commands: string[], calls: number) {
  const home = homeAt(machine.holdgateHome);
  const store = new StoreHandle(home, 5000);
  const handler = new HookHandler({ home, store, ops: OPS, now: Date.now, log: console.error });
  const caller = { adapter: claudeCode, wiredFor: undefined, cwd: machine.project };
  const env = { ...machine.env, CLAUDE_PROJECT_DIR: machine.project };
  for (let n = 0; n < calls; n++) {
    const command = n % 10 === 0 ? REMEMBERED[(n / 10) % REMEMBERED.length] : commands[n % commands.length];
    for (const name of ['PreToolUse', 'PostToolUse']) {
      const payload = Buffer.from(machine.payload(name, { ...shellEvent(command), tool_use_id: `earlier_${n}` }));
      const { answer } = await handler.handle({ ...caller, env, callId: randomUUID(), payload });
      if (answer.includes('"deny"')) break;
    }
  }
  store.close();
}

export async function benchCompany(commands: string[], { size: rounds = 150 }) {
  const fleet = await createFleet();
  const [fresh, long] = [createMachine(), createMachine()];
  try {
    await fleet.admin.must(['policy', 'publish', POLICY]);
    for (const machine of [fresh, long]) await fleet.enrol(machine);
    await workFor(long, commands, LONG_SESSION);
    for (const machine of [fresh, long]) await machine.must(['relay', 'start']);

    const step = Math.ceil(commands.length / (WARM_UP + rounds));
    const usual = commands.filter((_, n) => n % step === 0).map(shellEvent);
    const hook = (machine, events) => contender(machine, machine.installedHook('PreToolUse'), events);
    const reading = ['curl https://github.com', 'npm test && git push'].map(shellEvent);
    const samples = interleave(
      {
        'node -e 0': contender(fresh, [process.execPath, '-e', '0'], usual),
        'at the start of a session': hook(fresh, usual),
        'after 10,000 calls': hook(long, usual),
        'calls that consult the memory, at the start': hook(fresh, reading),
        'those calls, after 10,000': hook(long, reading),
      },
      rounds,
      WARM_UP,
    );
    const rows = Object.entries(samples).map(([name, times]) => {
      const ratio = median(times) / median(samples['node -e 0']);
      const target = name === 'node -e 0' ? undefined : 0.25;
      return [
        name,
        median(times).toFixed(1),
        quantile(times, 0.99).toFixed(1),
        ratio.toFixed(3),
        against(ratio, target),
      ];
    });
    report(`The installed hook, under the company's policy (${rounds} rounds)`, [
      ['', 'median ms', 'p99 ms', 'of node', 'target'],
      ...rows,
    ]);
  } finally {
    for (const machine of [fresh, long]) machine.close();
    await fleet.close();
  }
}
