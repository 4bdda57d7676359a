import type { Command } from 'commander';
import * as access from './fleet/access.ts';
import * as backtest from './fleet/backtest.ts';
import * as board from './fleet/board.ts';
import * as devices from './fleet/devices.ts';
import * as health from './fleet/health.ts';
import * as history from './fleet/history.ts';
import * as inventory from './fleet/inventory.ts';
import * as invites from './fleet/invites.ts';
import * as keys from './fleet/keys.ts';
import * as fleetPackage from './fleet/package.ts';
import * as records from './fleet/records.ts';
import * as releases from './fleet/releases.ts';
import * as reports from './fleet/reports.ts';
import * as rollout from './fleet/rollout.ts';
import * as setup from './fleet/setup.ts';
import * as signIns from './fleet/sign-ins.ts';
import * as signers from './fleet/signers.ts';

/** Each module adds its subcommands to `fleet`, under its heading in `--help`. */
const GROUPS = {
  'For whoever sets up the fleet and holds its keys:': [setup, access, signIns, keys, signers, fleetPackage],
  'For whoever looks after devices:': [invites, devices, inventory, health],
  'For whoever reviews refusals and changes the policy:': [
    records,
    history,
    reports,
    board,
    backtest,
    releases,
    rollout,
  ],
};

export function define(command: Command): void {
  command.description('set up and manage a fleet');
  for (const [heading, modules] of Object.entries(GROUPS)) {
    command.commandsGroup(heading);
    for (const { define } of modules) define(command);
  }
  command.commandsGroup('Help:').helpCommand(true);
}
