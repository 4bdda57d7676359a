import type { Command } from 'commander';
import * as v from 'valibot';
import { EnrolRequest } from '../../../schema/api.ts';
import type { InviteCode } from '../../../schema/invite-code.ts';
import type { VerifiedOwner } from '../../../schema/joining.ts';
import { describeTeams } from '../../../schema/team.ts';
import { wiredAgents } from '../../agents/wired.ts';
import { UserError } from '../../base/errors.ts';
import { writeLauncher } from '../../daemon/launcher.ts';
import { currentInstallation } from '../../host/installation.ts';
import { describeSharing } from '../../ops/knowledge/sharing.ts';
import { describeActivity } from '../../policy/activity.ts';
import { type Enrolment, readEnrolment } from '../../policy/enrolment.ts';
import { readFleetPolicy } from '../../policy/fleet-policy.ts';
import { readManagedEnrolment, refuseIfManaged } from '../../policy/managed-enrolment.ts';
import { limitedScope } from '../../rules/scope.ts';
import { olderChosenCopy } from '../../store/chosen-format.ts';
import type { Device } from '../../store/device.ts';
import { enrol, whoAmI } from '../../sync/membership.ts';
import { enrolBySigningIn, verifyOwner } from '../../sync/owner-sign-in.ts';
import { syncNow } from '../../sync/sync-now.ts';
import { browserOption, sendToBrowser } from '../browser.ts';
import { currentDevice } from '../context.ts';
import { inviteFrom } from '../input.ts';
import { parsedBy } from '../options.ts';
import { print, remark } from '../output.ts';
import { summarise } from '../policy-file.ts';
import { wiredAgentOption } from '../wiring-options.ts';
import { install } from './install.ts';

interface Options {
  owner?: string;
  signIn?: boolean;
  browser: boolean;
  install?: boolean;
  agent: string;
}

function noteVerified({ store }: Device, { owner, teams }: VerifiedOwner): void {
  store.get().facts.set('verified_owner', owner);
  print(`Its verified owner is ${owner}, and it is in ${describeTeams(teams)}.`);
}

/** To sign in, a machine that has joined or is managed needs no code. */
function inviteFor(device: Device, code: string | undefined, { signIn }: Options): InviteCode | undefined {
  if (!signIn || code || process.env.HOLDGATE_INVITE?.trim()) return inviteFrom(code);
  const managed = readManagedEnrolment(device.home)?.invite;
  return managed ?? (readEnrolment(device.home) ? undefined : inviteFrom(code));
}

async function enrolAnew(
  device: Device,
  invite: InviteCode,
  options: Options,
): Promise<{ enrolment: Enrolment; verified?: VerifiedOwner }> {
  if (!options.signIn && !invite.sign_in)
    return { enrolment: await enrol(device, invite, await whoAmI(options.owner)) };
  if (!options.signIn && process.env.CI) {
    throw new UserError('This invite needs a person to sign in. For CI, ask for one that was made without --sign-in.');
  }
  if (options.owner !== undefined) remark('--owner is ignored, since the owner is whoever signs in.');
  return enrolBySigningIn(device, invite, (handOff) => sendToBrowser(invite.url, handOff, options.browser));
}

async function join(code: string | undefined, options: Options): Promise<void> {
  const device = currentDevice();
  const invite = inviteFor(device, code, options);
  if (invite && readManagedEnrolment(device.home)?.invite.fleet !== invite.fleet) {
    refuseIfManaged(device.home, 'it cannot join another fleet');
  }
  const earlier = readEnrolment(device.home);
  if (invite && earlier && earlier.fleet !== invite.fleet) {
    throw new UserError(`This machine is in another fleet, at ${earlier.url}. Run \`holdgate leave\` first.`);
  }

  // Enrolling opens the database, which this copy may migrate only once it is the chosen one.
  if (options.install && olderChosenCopy(device.home)) writeLauncher(device.home, currentInstallation());
  const { enrolment, verified } = earlier
    ? { enrolment: earlier }
    : await enrolAnew(device, invite ?? inviteFrom(code), options);
  print(`${earlier ? 'Already in' : 'Joined'} the fleet at ${enrolment.url}, as device ${enrolment.device}.`);
  if (verified) noteVerified(device, verified);
  else if (options.signIn) {
    const owner = await verifyOwner(enrolment, (handOff) => sendToBrowser(enrolment.url, handOff, options.browser));
    noteVerified(device, owner);
  } else if (invite?.sign_in) print('If you have not signed in as its owner yet, run `holdgate join --sign-in`.');
  if (options.install) await install({ agent: options.agent, scope: 'user' });

  const { errors } = await syncNow(device, enrolment);
  if (errors.length > 0) throw new UserError([...errors, 'Run `holdgate sync` to try again.'].join('\n'));
  const fleet = await readFleetPolicy(device.home);
  const scope = fleet && limitedScope(fleet.policy);
  const inScope = scope ? `repositories that match ${scope.repos.join(', ')}` : 'every repository';
  const from = fleet ? inScope : 'the repositories that its policy will name';
  const activity = fleet && describeActivity(fleet.policy);
  print(
    fleet
      ? `Release ${fleet.serial} is in force: ${summarise(fleet.policy)}.`
      : 'The fleet has published no policy yet, and no record goes up until it has.',
    `What goes up: rejects, notes and journal entries, redacted, and counts of calls and of what a draft policy would change, from ${from};`,
    'the names of the permission modes and MCP servers used there;',
    "and this machine's name, user, owner and health, and its agents' versions.",
    activity ?? 'Allowed calls, prompts and file contents stay here.',
    fleet && describeSharing(fleet.policy),
    '`holdgate status --uploads` shows every record.',
    !wiredAgents(device.home).some(({ wired }) => wired) && 'No agent is wired yet. Run `holdgate install`.',
  );
}

export function define(command: Command): void {
  command
    .description('enrol this machine in a fleet and pull its policy')
    .argument('[code]', 'from `holdgate fleet invite` (default: HOLDGATE_INVITE)')
    .option(
      '--owner <who>',
      'whose machine this is (default: the git email)',
      parsedBy(v.unwrap(EnrolRequest.entries.owner)),
    )
    .option('--sign-in', "sign in as this machine's owner; one that has joined needs no code")
    .addOption(browserOption())
    .option('--install', "also wire the agent's hooks")
    .addOption(wiredAgentOption())
    .action(join);
}
