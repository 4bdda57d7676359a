// What each way of delivering hooks adds to a tool call inside the real Claude Code.
// The clients run side by side, each held at the scripted model, and take turns to make one Read call.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { CLAUDE, claude, pluginArgs, watchLauncher } from '../agents/claude.ts';
import { say, tool } from '../agents/mock-model.ts';
import { createFleet } from '../support/fleet.ts';
import { createMachine } from '../support/machine.ts';
import { against, interleave, median, report } from './measure.ts';
import { fullPolicy } from './workload.ts';

const ROUNDS = 120;
const WARM_UP = 20;

const LISTENING = `on('classic.PreToolUse', ($, e, next) => next(e)); on('classic.PostToolUse', ($, e, next) => next(e));`;

/** The least that any plugin which hears both events and asks a server about each can do. */
const asking = (socketPath: string) =>
  LISTENING.replaceAll(
    '=> next(e)',
    `=> Promise.all([next(e), $.http.fetch('http://relay/', { method: 'POST', body: JSON.stringify(e), socketPath: '${socketPath}' })]).then(([others]) => others)`,
  );

/** Loads a plugin whose module does only what `body` says. */
function moduleArgs(machine, body: string) {
  const args = pluginArgs(machine);
  machine.write(join(args[1], 'hooks/register.ts'), `export const register = (on) => { ${body} };\n`);
  return args;
}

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
  if (!existsSync(CLAUDE))
    return console.log('\nThe client benchmark needs `npm install --no-save --prefix test/agents`.');
  const fleet = await createFleet();
  const machines = Array.from({ length: 7 }, () => createMachine());
  const [bare, empty, listening, fetching, plugin, launcher, node] = machines;
  let fetches = 0;
  const idleServer = createServer((request, response) => {
    fetches++;
    request.resume().on('end', () => response.end('{}'));
  });
  const clients = {};
  try {
    await fleet.publish(fullPolicy({ shares: true }));
    for (const machine of [plugin, launcher]) {
      await fleet.enrol(machine);
      await machine.must(['relay', 'start']);
    }
    // The confine op writes permissions and a sandbox, which cost the client time too, so every client gets them.
    const confined = (machine, hooks = {}) => {
      const settings = JSON.parse(launcher.read(launcher.settingsPath).replaceAll(launcher.root, machine.root));
      machine.write(machine.settingsPath, JSON.stringify({ ...settings, hooks }));
    };
    for (const machine of [bare, empty, listening, fetching]) confined(machine);
    const startNode = [{ hooks: [{ type: 'command', command: process.execPath, args: ['-e', '0'] }] }];
    confined(node, { PreToolUse: startNode, PostToolUse: startNode });
    const idleSocket = join(fetching.root, 'idle.sock');
    await once(idleServer.listen(idleSocket), 'listening');
    for (const machine of machines) {
      for (let round = 0; round < WARM_UP + ROUNDS; round++) machine.write(`src/${round}.ts`, 'export {};\n');
    }
    const launched = watchLauncher(plugin);
    clients['no hook'] = await heldClient(bare);
    clients['empty module'] = await heldClient(empty, moduleArgs(empty, ''));
    clients['module that listens'] = await heldClient(listening, moduleArgs(listening, LISTENING));
    clients['module that asks'] = await heldClient(fetching, moduleArgs(fetching, asking(idleSocket)));
    clients.plugin = await heldClient(plugin, pluginArgs(plugin));
    clients.launcher = await heldClient(launcher);
    clients['node -e 0'] = await heldClient(node);

    const contenders = Object.fromEntries(Object.entries(clients).map(([name, { read }]) => [name, read]));
    const samples = await interleave(contenders, ROUNDS, WARM_UP);
    if (launched().includes('PreToolUse')) throw new Error('The plugin left calls to the launcher.');
    if (fetches !== 2 * (WARM_UP + ROUNDS)) throw new Error(`The module that asks made ${fetches} requests.`);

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
      idleServer.close();
      for (const machine of machines) machine.close();
      await fleet.close();
    }
  }
}
