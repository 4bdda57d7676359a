import { type Command, Option } from 'commander';
import { InviteSummary } from '../../../../schema/access.ts';
import { Invite } from '../../../../schema/api.ts';
import { durationMs, Id } from '../../../../schema/common.ts';
import { encodeInviteCode, pinsOf } from '../../../../schema/invite-code.ts';
import { membershipOf, teamKey, teamNames } from '../../../../schema/team.ts';
import { openFleet } from '../../../admin/session.ts';
import { UserError } from '../../../base/errors.ts';
import { plural } from '../../../base/text.ts';
import { currentHome } from '../../../host/home.ts';
import { callApi } from '../../../sync/api-client.ts';
import { type JsonFlag, jsonOption, milliseconds, parsedBy, teamList, wholeNumber } from '../../options.ts';
import { print, printJson, printTable, remark } from '../../output.ts';
import { ask, list } from './request.ts';

interface InviteOptions extends JsonFlag {
  team?: string[];
  newTeam?: boolean;
  signIn?: boolean;
  uses: number;
  expires: number;
  ephemeral?: number;
}

async function invite({
  team: teams = [],
  newTeam,
  signIn,
  uses,
  expires,
  ephemeral,
  json,
}: InviteOptions): Promise<void> {
  const { endpoint, fleet } = await openFleet(currentHome());
  const body = {
    team: teams[0],
    teams,
    new_team: newTeam,
    sign_in: signIn,
    uses,
    expires_in_seconds: expires / 1000,
    ephemeral_seconds: ephemeral && ephemeral / 1000,
  };
  const made = (await callApi(endpoint, 'POST', '/invites', { body })).parse(Invite);
  const { id, token, expires_at, ends_with_sign_in } = made;
  if (new Set(teams.map(teamKey)).size > 1 && !made.teams) {
    await ask('DELETE', `/invites/${id}`);
    throw new UserError(
      `${endpoint.url} is too old to put a device in several teams. Upgrade the server, or name one team.`,
    );
  }
  if (signIn && !made.sign_in) {
    await ask('DELETE', `/invites/${id}`);
    throw new UserError(`${endpoint.url} is too old to have people sign in. Upgrade the server.`);
  }
  const code = encodeInviteCode({ url: endpoint.url, token, ...(await pinsOf(fleet)), sign_in: signIn });
  if (json)
    return printJson({ id, code, ...membershipOf(teams), sign_in: signIn, uses, expires_at, ends_with_sign_in });
  print(code);
  remark(`Good for ${plural(uses, 'device')} until ${expires_at}. On each, run \`holdgate join CODE --install\`.`);
  remark(`Without Holdgate, after \`holdgate fleet package\`: curl -fsSL ${endpoint.url}/install.sh | sh -s -- CODE`);
  if (ends_with_sign_in) {
    remark(
      'Warning: it ends when your sign-in does, since anyone who holds it can join. For one that lasts, add --sign-in, ' +
        `or have another admin run \`holdgate fleet invites keep ${id}\`.`,
    );
  }
}

async function listInvites({ json }: JsonFlag): Promise<void> {
  const all = await list('/invites', InviteSummary);
  if (json) return printJson(all);
  if (all.length === 0) return print('There are no invites. Run `holdgate fleet invite`.');
  const rows = all.map(({ id, used, uses, state, expires_at, sign_in, ends_with_sign_in_of: maker, ...member }) => [
    id,
    teamNames(member) ?? '-',
    `${used} of ${uses}`,
    state,
    maker ? `with the sign-in of ${maker}, by ${expires_at}` : expires_at,
    sign_in ? 'verified' : 'self-declared',
  ]);
  printTable([['ID', 'TEAM', 'USED', 'STATE', 'EXPIRES', 'OWNERS'], ...rows]);
}

async function keepInvite(id: string): Promise<void> {
  await ask('POST', `/invites/${id}/keep`);
  print(`Invite ${id} is kept, and no longer ends with a sign-in.`);
}

async function revokeInvite(id: string): Promise<void> {
  await ask('DELETE', `/invites/${id}`);
  print(`Invite ${id} is revoked. Devices that joined with it stay.`);
}

export function define(command: Command): void {
  command
    .command('invite')
    .description('print a code with which devices join')
    .option('--team <names>', 'the teams that they join, such as web,sre', teamList)
    .option('--new-team', 'use that team although the policy does not name it')
    .option('--sign-in', "have each person sign in, which verifies their device's owner")
    .option('--uses <n>', 'how many devices may use it', wholeNumber, 100)
    .addOption(
      new Option('--expires <duration>', 'how long it is good for')
        .argParser(milliseconds)
        .default(durationMs('7d'), '7d'),
    )
    .addOption(
      new Option('--ephemeral [silence]', 'for CI runners and dev containers, which leave the list once silent')
        .argParser(milliseconds)
        .preset('1h'),
    )
    .addOption(jsonOption())
    .action(invite);
  const invites = command.command('invites').description('list, keep and revoke invites');
  invites.command('list', { isDefault: true }).description('list invites').addOption(jsonOption()).action(listInvites);
  invites
    .command('keep')
    .description('let an invite that another person made outlast their sign-in')
    .argument('<id>', 'the invite', parsedBy(Id))
    .action(keepInvite);
  invites
    .command('revoke')
    .description('end an invite')
    .argument('<id>', 'the invite', parsedBy(Id))
    .action(revokeInvite);
}
