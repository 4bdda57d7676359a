import { spawnSync } from 'node:child_process';
import { hostname, userInfo } from 'node:os';
import type { Command } from 'commander';
import * as v from 'valibot';
import { EnrolRequest } from '../../../schema/api.ts';
import { decodeInviteCode } from '../../../schema/invite-code.ts';
import { DEFAULT_AGENT } from '../../agents/index.ts';
import { wiredAgents } from '../../agents/wirings.ts';
import { UserError } from '../../errors.ts';
import { readFleetPolicy } from '../../policy/fleet-policy.ts';
import { readEnrolment } from '../../sync/enrolment.ts';
import { enrol } from '../../sync/membership.ts';
import { syncNow } from '../../sync/sync-now.ts';
import { currentDevice } from '../context.ts';
import { parsedBy } from '../options.ts';
import { print } from '../output.ts';
import { summarise } from '../policy-file.ts';
import { install } from './install.ts';

const gitEmail = (): string | undefined =>
  spawnSync('git', ['config', 'user.email'], { encoding: 'utf8' }).stdout?.trim() || undefined;

function osUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under an id that has no account.
    return `uid ${process.getuid?.()}`;
  }
}

async function join(code: string, options: { owner?: string; install?: boolean }): Promise<void> {
  const invite = decodeInviteCode(code);
  if (!invite) throw new UserError('That is not a whole invite code. Copy all that `holdgate fleet invite` printed.');
  const device = currentDevice();
  const earlier = readEnrolment(device.home);
  if (earlier && earlier.fleet !== invite.fleet) {
    throw new UserError(`This machine is in another fleet, at ${earlier.url}. Run \`holdgate leave\` first.`);
  }

  const who = { hostname: hostname(), user: osUser(), owner: options.owner ?? gitEmail() };
  const enrolment = earlier ?? (await enrol(device, invite, who));
  print(`${earlier ? 'Already in' : 'Joined'} the fleet at ${enrolment.url}, as device ${enrolment.device}.`);
  if (options.install) await install({ agent: DEFAULT_AGENT, scope: 'user' });

  const { errors } = await syncNow(device, enrolment);
  if (errors.length > 0) throw new UserError([...errors, 'Run `holdgate sync` to try again.'].join('\n'));
  const fleet = await readFleetPolicy(device.home);
  const from = fleet?.policy.scope
    ? `repositories that match ${fleet.policy.scope.repos.join(', ')}`
    : 'every repository';
  print(
    fleet
      ? `Release ${fleet.serial} is in force: ${summarise(fleet.policy)}.`
      : 'The fleet has published no policy yet.',
    `What goes up: rejects, notes and journal entries, redacted, and counts of calls, from ${from};`,
    "and this machine's name, user, owner and health. Allowed calls, prompts and file contents stay here.",
    '`holdgate status --uploads` shows every record.',
    !wiredAgents(device.home).some(({ wired }) => wired) && 'No agent is wired yet. Run `holdgate install`.',
  );
}

export function define(command: Command): void {
  command
    .description('enrol this machine in a fleet and pull its policy')
    .argument('<code>', 'from `holdgate fleet invite`')
    .option(
      '--owner <who>',
      'whose machine this is (default: the git email)',
      parsedBy(v.unwrap(EnrolRequest.entries.owner)),
    )
    .option('--install', `also wire the hooks of ${DEFAULT_AGENT}`)
    .action(join);
}
