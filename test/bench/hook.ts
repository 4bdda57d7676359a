// The installed hook, from process start to exit, beside the least that any hook written for Node costs.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { createFleet } from '../support/fleet.ts';
import { createMachine } from '../support/machine.ts';
import { against, median, quantile, report } from './measure.ts';
import { installPeer } from './peer.ts';
import { fullPolicy, longScript, megabyteOfSource } from './workload.ts';

const WARM_UP = 20;

export const contender = (machine, argv: string[], events: object[], env = {}) => ({
  argv,
  inputs: events.map((event, n) => machine.payload('PreToolUse', { tool_use_id: `toolu_${n}`, ...event })),
  cwd: machine.project,
  env: { ...machine.env, CLAUDE_PROJECT_DIR: machine.project, ...env },
});

export function interleave(contenders: object, rounds: number, warmUp: number) {
  const input = JSON.stringify({ contenders, rounds, warmUp });
  return JSON.parse(execFileSync(process.execPath, [join(import.meta.dirname, 'spawner.ts')], { input }));
}

export async function benchHook(commands: string[], { size: rounds = 150 }) {
  const fleet = await createFleet();
  const [warm, cold] = [createMachine(), createMachine()];
  try {
    await fleet.publish(fullPolicy({ shares: true }));
    for (const machine of [warm, cold]) await fleet.enrol(machine);
    await warm.must(['relay', 'start']);

    // As long as Claude Code's own payloads.
    const usual = { transcript_path: 'x'.repeat(350), agent_id: 'a1' };
    const step = Math.ceil(commands.length / (WARM_UP + rounds));
    const shell = commands
      .filter((_, n) => n % step === 0)
      .map((command) => ({ ...usual, tool_name: 'Bash', tool_input: { command } }));
    const writing = (content) =>
      contender(warm, warm.installedHook('PreToolUse'), [
        { ...usual, tool_name: 'Write', tool_input: { file_path: 'src/large.ts', content } },
      ]);
    // Each copy of the script is new to the relay when its turn comes.
    const copies = Array.from({ length: WARM_UP + rounds }, (_, n) => `scripts/test-${n}.sh`);
    for (const path of ['scripts/test.sh', ...copies]) warm.write(path, `${longScript()}# ${path}\n`);
    warm.write(
      'package.json',
      JSON.stringify({ scripts: { test: 'bash scripts/test.sh' }, devDependencies: { vitest: '*' } }),
    );
    warm.git('add', '.');
    warm.git('commit', '-qm', 'Add the tests');
    const { verdict } = await warm.shell('npm test', { fields: usual });
    if (verdict !== 'none') throw new Error(`The script should pass, and its verdict is ${verdict}.`);
    const running = (lines: string[]) =>
      contender(
        warm,
        warm.installedHook('PreToolUse'),
        lines.map((command) => ({ ...usual, tool_name: 'Bash', tool_input: { command } })),
      );
    const peer = installPeer();
    const samples = interleave(
      {
        'node -e 0': contender(warm, [process.execPath, '-e', '0'], shell),
        'bash -c :': contender(warm, ['/bin/bash', '-p', '-c', ':'], shell),
        'installed hook': contender(warm, warm.installedHook('PreToolUse'), shell),
        'npm test, with a 300-line script': running(['npm test']),
        'that script, read for the first time': running(copies.map((path) => `bash ${path}`)),
        'installed hook, 1 MB event': writing(megabyteOfSource()),
        'installed hook, 1 MB that names a key': writing(megabyteOfSource({ namesKeys: true })),
        'fallback, with no relay': contender(cold, cold.installedHook('PreToolUse'), shell, { HOLDGATE_NO_RELAY: '1' }),
        'cc-safety-net': contender(cold, peer.argv, shell, peer.env),
      },
      rounds,
      WARM_UP,
    );

    const targets = {
      'installed hook': 0.25,
      'npm test, with a 300-line script': 0.25,
      'that script, read for the first time': 1,
      'installed hook, 1 MB event': 1,
      'installed hook, 1 MB that names a key': 1,
      'fallback, with no relay': 3,
    };
    const rows = Object.entries(samples).map(([name, times]) => {
      const ratio = median(times) / median(samples['node -e 0']);
      return [
        name,
        median(times).toFixed(1),
        quantile(times, 0.99).toFixed(1),
        ratio.toFixed(3),
        against(ratio, targets[name]),
      ];
    });
    report(`A hook, under a signed release with all packs and ops (${rounds} rounds)`, [
      ['', 'median ms', 'p99 ms', 'of node', 'target'],
      ...rows,
    ]);
    const lead = median(samples['cc-safety-net']) / median(samples['installed hook']);
    console.log(`${lead.toFixed(1)} times as fast as cc-safety-net. Target 8 ${lead >= 8 ? 'met' : 'MISSED'}`);
  } finally {
    for (const machine of [warm, cold]) machine.close();
    await fleet.close();
  }
}
