// Analysis and matching alone, in this process, on a real project folder.
import { join } from 'node:path';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { analyse } from '../../relay/effects/analyse.ts';
import { createWorld } from '../../relay/host/world.ts';
import { createRuleSet } from '../../relay/rules/rule-set.ts';
import { createMachine } from '../support/machine.ts';
import { against, interleave, median, quantile, report } from './measure.ts';
import { fullPolicy } from './workload.ts';

const ROUNDS = 10_000;

export async function benchRules(commands: string[]) {
  const machine = createMachine();
  try {
    const { project, home, holdgateHome } = machine;
    const world = createWorld({ cwd: project, home, holdgateHome, agentHome: join(home, '.claude') });
    const judging = (extraRules: number) => {
      const rules = createRuleSet(compilePolicy(fullPolicy({ extraRules, withOps: false }), 'bench').policy.rules);
      return (round: number) => {
        const command = commands[round % commands.length];
        const call = { tool: 'Bash', input: { command }, actions: [{ kind: 'shell', shell: 'bash', command }] };
        rules.match({ actor: {}, world, call, steps: analyse(call, world) });
      };
    };
    const targets = { 'all packs': 100, 'and 1,000 more rules': 300 };
    const samples = await interleave({ 'all packs': judging(0), 'and 1,000 more rules': judging(1000) }, ROUNDS, 3000);
    const rows = Object.entries(samples).map(([name, times]) => {
      const [middle, tail] = [median(times), quantile(times, 0.99)].map((ms) => ms * 1000);
      return [
        name,
        middle.toFixed(0),
        tail.toFixed(0),
        (median(times) / median(samples['all packs'])).toFixed(2),
        against(middle, targets[name]),
      ];
    });
    report(`Analysis and matching (${commands.length} commands)`, [
      ['', 'median µs', 'p99 µs', 'of packs', 'target µs'],
      ...rows,
    ]);
  } finally {
    machine.close();
  }
}
