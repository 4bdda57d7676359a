import type { Command } from 'commander';
import * as access from './fleet/access.ts';
import * as backtest from './fleet/backtest.ts';
import * as devices from './fleet/devices.ts';
import * as health from './fleet/health.ts';
import * as invites from './fleet/invites.ts';
import * as keys from './fleet/keys.ts';
import * as fleetPackage from './fleet/package.ts';
import * as records from './fleet/records.ts';
import * as reports from './fleet/reports.ts';
import * as rollout from './fleet/rollout.ts';
import * as setup from './fleet/setup.ts';

/** Each adds its subcommands to `fleet`, in the order of `--help`. */
const GROUPS = [setup, access, keys, fleetPackage, invites, devices, health, records, reports, backtest, rollout];

export function define(command: Command): void {
  command.description('set up and manage a fleet');
  for (const group of GROUPS) group.define(command);
}
