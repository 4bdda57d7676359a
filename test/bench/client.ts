// What each way of delivering hooks adds to a tool call inside the real Claude Code.
// Four clients run side by side, each held at the scripted model, and take turns to make one Read call.
import { existsSync } from 'node:fs';
import { CLAUDE, claude, pluginArgs, watchLauncher } from '../agents/claude.ts';
import { say, tool } from '../agents/mock-model.ts';
import { createFleet } from '../support/fleet.ts';
import { createMachine } from '../support/machine.ts';
import { against, interleave, median, report } from './measure.ts';
import { fullPolicy } from './workload.ts';

const ROUNDS = 120;
const WARM_UP = 20;

/** Resolves once the client has made its first request. */
async function heldClient(machine, args: string[] = []) {
  let [asked, answered] = [Promise.withResolvers(), Promise.withResolvers()];
  const turn = () => {
    asked.resolve();
    return answered.promise;
  };
  const ended = claude(machine, { fallback: turn }, { args, timeout: 900_000 });
  await Promise.race([asked.promise, ended]);
  return {
    /** From the model's answer to the client's next request. */
    read(round: number) {
      const { resolve } = answered;
      [asked, answered] = [Promise.withResolvers(), Promise.withResolvers()];
      resolve(tool('Read', { file_path: `${machine.project}/src/${round}.ts` }));
      return Promise.race([asked.promise, ended]);
    },
    async end() {
      answered.resolve(say('done'));
      const failed = (await ended).toolResults.find(({ isError }) => isError);
      if (failed) throw new Error(`A call failed: ${failed.text}`);
    },
  };
}

export async function benchClient() {
  if (!existsSync(CLAUDE)) return console.log('\nThe client benchmark needs `npm ci --prefix test/agents`.');
  const fleet = await createFleet();
  const machines = Array.from({ length: 4 }, () => createMachine());
  const [bare, plugin, launcher, node] = machines;
  const clients = {};
  try {
    await fleet.publish(fullPolicy());
    for (const machine of [plugin, launcher]) {
      await fleet.enrol(machine);
      await machine.must(['relay', 'start']);
    }
    const empty = [{ hooks: [{ type: 'command', command: process.execPath, args: ['-e', '0'] }] }];
    node.write(node.settingsPath, JSON.stringify({ hooks: { PreToolUse: empty, PostToolUse: empty } }));
    for (const machine of machines) {
      for (let round = 0; round < WARM_UP + ROUNDS; round++) machine.write(`src/${round}.ts`, 'export {};\n');
    }
    const launched = watchLauncher(plugin);
    clients['no hook'] = await heldClient(bare);
    clients.plugin = await heldClient(plugin, pluginArgs(plugin));
    clients.launcher = await heldClient(launcher);
    clients['node -e 0'] = await heldClient(node);

    const contenders = Object.fromEntries(Object.entries(clients).map(([name, { read }]) => [name, read]));
    const samples = await interleave(contenders, ROUNDS, WARM_UP);
    if (launched().includes('PreToolUse')) throw new Error('The plugin left calls to the launcher.');

    // A call costs more as the conversation grows, so each is compared with the bare one of its own round.
    const added = (name) => median(samples[name].map((ms, round) => ms - samples['no hook'][round]));
    const rows = Object.keys(samples).map((name) => {
      const ratio = added(name) / added('node -e 0');
      const target = name === 'plugin' ? against(ratio, 0.15) : '';
      return [name, median(samples[name]).toFixed(1), added(name).toFixed(1), ratio.toFixed(3), target];
    });
    report(`A Read call in Claude Code, with a hook before it and after it (${ROUNDS} rounds)`, [
      ['', 'median ms', 'added ms', 'of node', 'target'],
      ...rows,
    ]);
  } finally {
    try {
      await Promise.all(Object.values(clients).map(({ end }) => end()));
    } finally {
      for (const machine of machines) machine.close();
      await fleet.close();
    }
  }
}
