import { type Command, Option } from 'commander';
import type { Plan, Target } from '../agents/wiring/installer.ts';
import { SCOPES, type Scope, type Wiring } from '../agents/wiring/wiring.ts';
import { WIRINGS } from '../agents/wirings.ts';
import { currentHome } from '../host/home.ts';
import { currentPlace } from './context.ts';
import { agentOption } from './options.ts';
import { print, remark } from './output.ts';

export interface WiringOptions {
  agent: string;
  scope: Scope;
  dryRun?: boolean;
}

export const withWiringOptions = (command: Command): Command =>
  command
    .addOption(agentOption(WIRINGS.keys()))
    .addOption(new Option('--scope <scope>', 'which settings file').choices(SCOPES).default('user'))
    .option('--dry-run', 'show the settings as they would be, and change nothing');

export const targetOf = ({ agent, scope }: WiringOptions): Target => ({
  wiring: WIRINGS.get(agent) as Wiring,
  scope,
  place: currentPlace(),
  home: currentHome(),
});

export function showPlan({ path, changes, text }: Plan): void {
  if (!changes) remark(`${path} would not change.`);
  else remark(text === undefined ? `${path} would be removed.` : `${path} would become:`);
  if (changes) print(text?.replaceAll('\r\n', '\n').trimEnd());
}
