import { type Command, Option } from 'commander';
import { isFound, WIRINGS } from '../agents/wired.ts';
import { SCOPES, type Scope, type Wiring } from '../agents/wiring.ts';
import { messageOf, UserError } from '../base/errors.ts';
import { currentHome } from '../host/home.ts';
import { readEnrolment } from '../policy/enrolment.ts';
import type { Plan, Target } from '../setup/install/installer.ts';
import { reportHealth } from '../sync/health.ts';
import { currentDevice, currentPlace } from './context.ts';
import { agentOption } from './options.ts';
import { print, remark } from './output.ts';

export interface WiringOptions {
  agent: string;
  scope: Scope;
  dryRun?: boolean;
}

export const wiredAgentOption = (): Option => agentOption([...WIRINGS.keys(), 'all']);

export const withWiringOptions = (command: Command): Command =>
  command
    .addOption(wiredAgentOption())
    .addOption(new Option('--scope <scope>', 'which settings file').choices([...SCOPES, 'managed']).default('user'))
    .option('--dry-run', 'show the settings as they would be, and change nothing');

/** `all` is every agent that has a file at that scope and passes `isWanted`: by default, those that are found. */
export function targetsOf({ agent, scope }: WiringOptions, isWanted: typeof isFound = isFound): Target[] {
  const place = currentPlace();
  const named =
    agent === 'all' ? [...WIRINGS.values()].filter((one) => isWanted(one, place)) : [WIRINGS.get(agent) as Wiring];
  if (named.length === 0) {
    const programs = [...WIRINGS.values()].map(({ program }) => program).join(', ');
    throw new UserError(`No agent was found (${programs}). Install one, or name it with --agent.`);
  }
  const wirings = named.filter(({ scopes }) => scopes.includes(scope));
  if (wirings.length === 0) {
    const [{ name, scopes }] = named as [Wiring];
    throw new UserError(`${name} has no ${scope} settings. Use --scope ${scopes.join(' or ')}.`);
  }
  return wirings.map((wiring) => ({ wiring, scope, place, home: currentHome() }));
}

export function showPlan({ edits }: Plan): void {
  for (const { path, changes, text } of edits) {
    if (!changes) remark(`${path} would not change.`);
    else remark(text === undefined ? `${path} would be removed.` : `${path} would become:`);
    if (changes) print(text?.replaceAll('\r\n', '\n').trimEnd());
  }
}

const WAIT_MS = 5000;

/** Tells the fleet at once that hooks came or went, since no relay may run again to say so. */
export async function reportWiring(): Promise<void> {
  const device = { ...currentDevice(), signal: AbortSignal.timeout(WAIT_MS) };
  try {
    const enrolment = readEnrolment(device.home);
    if (enrolment) await reportHealth(device, enrolment, { always: true });
  } catch (error) {
    remark(`${messageOf(error)}\nThe fleet was not told of this change. Run \`holdgate sync\` to tell it.`);
  }
}
