import type { Command } from 'commander';
import { readInstalls } from '../../agents/installs.ts';
import { managedFiles } from '../../agents/wired.ts';
import { stopRelay } from '../../daemon/control.ts';
import { currentHome } from '../../host/home.ts';
import { refreshConfinement } from '../../ops/confine/refresh.ts';
import { planUninstall } from '../../setup/install/installer.ts';
import { isForAllUsers, uninstallManaged } from '../managed.ts';
import { print } from '../output.ts';
import { updateSandboxes } from '../update-sandboxes.ts';
import { reportWiring, showPlan, targetsOf, type WiringOptions, withWiringOptions } from '../wiring-options.ts';

async function uninstall(options: WiringOptions): Promise<void> {
  const targets = targetsOf(options, () => true);
  const plans = targets.map(planUninstall);
  if (options.dryRun) return plans.forEach(showPlan);

  // The sandbox entries go first and the plans are made again, so that each file ends as it was before the install.
  await updateSandboxes(plans.map(({ path }) => path));
  for (const plan of targets.map(planUninstall)) plan.apply();
  // A relay may have put them back meanwhile.
  await refreshConfinement(currentHome());
  const home = currentHome();
  const others = readInstalls(home);
  if (others.length === 0) await stopRelay(home);
  const managed = targets.flatMap(({ wiring, place }) => managedFiles(wiring, place.env));
  const changed = plans.filter(({ changes }) => changes);
  print(
    ...changed.map(({ path }) => `Removed Holdgate's hooks from ${path}.`),
    ...(changed.length > 0 ? [] : plans.map(({ path }) => `${path} has no Holdgate hooks.`)),
    ...others.map(({ path, agent, scope }) => `Still wired: ${path} (--agent ${agent} --scope ${scope})`),
    ...managed.map(({ path }) => `Still wired by your organisation: ${path}`),
    changed.length > 0 && others.length === 0 && `Policies and logs stay in ${home.root}.`,
  );
  await reportWiring();
}

export function define(command: Command): void {
  withWiringOptions(command)
    .description("remove Holdgate's hooks, and nothing else")
    .action((options) => {
      if (!isForAllUsers(options)) return uninstall(options);
      const isNamed = command.getOptionValueSource('agent') !== 'default';
      return uninstallManaged({ ...options, agent: isNamed ? options.agent : 'all' });
    });
}
