import { chmodSync } from 'node:fs';
import type { Command } from 'commander';
import { planInstall } from '../../agents/wiring/installer.ts';
import { wiredFiles } from '../../agents/wirings.ts';
import { findRelay, startRelay } from '../../daemon/control.ts';
import { writeLauncher } from '../../daemon/launcher.ts';
import { currentInstallation } from '../../host/installation.ts';
import { print, remark } from '../output.ts';
import { showPlan, targetOf, type WiringOptions, withWiringOptions } from '../wiring-options.ts';

export async function install(options: WiringOptions): Promise<void> {
  const target = targetOf(options);
  const { home, wiring, place } = target;
  const plan = planInstall(target);
  if (options.dryRun) return showPlan(plan);

  const installation = currentInstallation();
  writeLauncher(home, installation);
  chmodSync(home.root, 0o700);
  plan.apply();
  // A relay from another copy of the package would go on answering for this one.
  if (await findRelay(home)) await startRelay(home, installation);

  print(plan.changes ? `Wired ${wiring.name} to Holdgate in ${plan.path}.` : `${plan.path} is already wired.`);
  if (plan.changes && wiring.noteRule) {
    print(`It has one allow rule, ${wiring.noteRule}, so that a session can post its note without a prompt.`);
  }
  for (const { path, scope } of wiredFiles(wiring, place).filter((file) => file.path !== plan.path)) {
    remark(`${path} is wired too. One is enough: \`holdgate uninstall --scope ${scope}\` removes that one.`);
  }
  for (const { problem, fix } of wiring.trapsIn(plan.path)) remark(`Warning: ${problem} ${fix}`);
}

export function define(command: Command): void {
  withWiringOptions(command).description("wire an agent's hooks to Holdgate").action(install);
}
