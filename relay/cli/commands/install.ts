import { chmodSync } from 'node:fs';
import type { Command } from 'commander';
import { judgesOnce, managedFiles, mayCountTwice, wiredFiles } from '../../agents/wired.ts';
import { SCOPES } from '../../agents/wiring.ts';
import { findRelay, startRelay } from '../../daemon/control.ts';
import { writeLauncher } from '../../daemon/launcher.ts';
import { currentHome } from '../../host/home.ts';
import { currentInstallation } from '../../host/installation.ts';
import { type Plan, planInstall, type Target } from '../../setup/install/installer.ts';
import { installManaged, isForAllUsers, withManagedOptions } from '../managed.ts';
import { print, remark } from '../output.ts';
import { updateSandboxes } from '../update-sandboxes.ts';
import { reportWiring, showPlan, targetsOf, type WiringOptions, withWiringOptions } from '../wiring-options.ts';

function report({ wiring, scope: own, place }: Target, plan: Plan): void {
  print(plan.changes ? `Wired ${wiring.name} to Holdgate in ${plan.path}.` : `${plan.path} is already wired.`);
  if (plan.changes && wiring.noteRule) {
    print(`It has one allow rule, ${wiring.noteRule}, so that a session can post its note without a prompt.`);
  }
  for (const { path, scope } of wiredFiles(wiring, place).filter((file) => file.path !== plan.path)) {
    if (scope === 'managed' || !mayCountTwice(wiring)) continue;
    // Removing the user's hooks would leave every other project unguarded.
    const narrower = SCOPES.findLast((one) => one === scope || one === own);
    const removal = `holdgate uninstall --agent ${wiring.name} --scope ${narrower}`;
    remark(`${path} is wired too, so events here may count twice. \`${removal}\` removes the narrower one.`);
  }
  for (const { problem, fix } of wiring.obstaclesIn(plan.path, place)) remark(`Warning: ${problem} ${fix}`);
}

/** A second set of hooks would count every event twice. A project's hooks are exempt, since colleagues use them. */
function needsWiring({ wiring, scope, place }: Target): boolean {
  const [managed] = scope === 'project' || judgesOnce(wiring) ? [] : managedFiles(wiring, place.env);
  if (managed) print(`Your organisation has already wired ${wiring.name}, in ${managed.path}.`);
  return !managed;
}

export async function install(options: WiringOptions): Promise<void> {
  // All are planned first, so that one broken file leaves every file as it was.
  const planned = targetsOf(options)
    .filter(needsWiring)
    .map((target) => ({ target, plan: planInstall(target) }));
  if (options.dryRun || planned.length === 0) {
    for (const { plan } of planned) showPlan(plan);
    return;
  }

  const home = currentHome();
  const installation = currentInstallation();
  writeLauncher(home, installation);
  chmodSync(home.root, 0o700);
  for (const { plan } of planned) plan.apply();
  // A relay from another copy of the package would go on answering for this one.
  if (await findRelay(home)) await startRelay(home, installation);
  for (const { target, plan } of planned) report(target, plan);
  await updateSandboxes();
}

export function define(command: Command): void {
  withManagedOptions(withWiringOptions(command))
    .description("wire an agent's hooks to Holdgate")
    .action(async (options) => {
      if (isForAllUsers(options)) return installManaged(options);
      await install(options);
      if (!options.dryRun) await reportWiring();
    });
}
