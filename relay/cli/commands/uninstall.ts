import type { Command } from 'commander';
import { planUninstall } from '../../agents/wiring/installer.ts';
import { readInstalls } from '../../agents/wiring/installs.ts';
import { stopRelay } from '../../daemon/control.ts';
import { print } from '../output.ts';
import { showPlan, targetOf, type WiringOptions, withWiringOptions } from '../wiring-options.ts';

async function uninstall(options: WiringOptions): Promise<void> {
  const target = targetOf(options);
  const plan = planUninstall(target);
  if (options.dryRun) return showPlan(plan);

  plan.apply();
  const others = readInstalls(target.home);
  if (others.length === 0) await stopRelay(target.home);
  print(
    plan.changes ? `Removed Holdgate's hooks from ${plan.path}.` : `${plan.path} has no Holdgate hooks.`,
    ...others.map(({ path, scope }) => `Still wired: ${path} (--scope ${scope})`),
    plan.changes && others.length === 0 && `Policies and logs stay in ${target.home.root}.`,
  );
}

export function define(command: Command): void {
  withWiringOptions(command).description("remove Holdgate's hooks, and nothing else").action(uninstall);
}
