import { type Command, Option } from 'commander';
import { Invite } from '../../../../schema/api.ts';
import { durationMs, TeamName } from '../../../../schema/common.ts';
import { encodeInviteCode } from '../../../../schema/invite-code.ts';
import { fingerprint } from '../../../../schema/signing.ts';
import { openFleet } from '../../../admin/session.ts';
import { currentHome } from '../../../host/home.ts';
import { callApi } from '../../../sync/api-client.ts';
import { type JsonFlag, jsonOption, milliseconds, parsedBy, wholeNumber } from '../../options.ts';
import { plural, print, printJson, remark } from '../../output.ts';

interface InviteOptions extends JsonFlag {
  team?: string;
  uses: number;
  expires: number;
  ephemeral?: number;
}

async function invite({ team, uses, expires, ephemeral, json }: InviteOptions): Promise<void> {
  const { endpoint, fleet } = await openFleet(currentHome());
  const body = { team, uses, expires_in_seconds: expires / 1000, ephemeral_seconds: ephemeral && ephemeral / 1000 };
  const { id, token, expires_at } = (await callApi(endpoint, 'POST', '/invites', { body })).parse(Invite);
  const pinned = { fleet: fleet.id, fingerprint: await fingerprint(fleet.public_key), serial: fleet.serial };
  const code = encodeInviteCode({ url: endpoint.url, token, ...pinned });
  if (json) return printJson({ id, code, team: team ?? null, uses, expires_at });
  print(code);
  remark(`Good for ${plural(uses, 'device')} until ${expires_at}. On each, run \`holdgate join CODE --install\`.`);
  remark(`Without Holdgate, after \`holdgate fleet package\`: curl -fsSL ${endpoint.url}/install.sh | sh -s -- CODE`);
}

export function define(command: Command): void {
  command
    .command('invite')
    .description('print a code with which devices join')
    .option('--team <name>', 'the team that they join', parsedBy(TeamName))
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
}
