import { type Command, Option } from 'commander';
import * as v from 'valibot';
import { Device, Invite } from '../../../schema/api.ts';
import { durationMs, Id, TeamName } from '../../../schema/common.ts';
import { encodeInviteCode } from '../../../schema/invite-code.ts';
import { fingerprint } from '../../../schema/signing.ts';
import { initFleet, openFleet, readAdmin } from '../../admin/session.ts';
import { currentHome } from '../../host/home.ts';
import { callApi, listAll } from '../../sync/api-client.ts';
import { type JsonFlag, jsonOption, milliseconds, parsedBy, wholeNumber } from '../options.ts';
import { ago, plural, print, printJson, remark, table } from '../output.ts';

const URL_HINT = 'Expected an address such as https://holdgate.example.workers.dev';

const ServerUrl = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^https?:\/\/[^@?#]+$/i, URL_HINT),
  v.url(URL_HINT),
  v.transform((url) => new URL(url).href.replace(/\/+$/, '')),
);

async function init(url: string): Promise<void> {
  const home = currentHome();
  const fleet = await initFleet(home, url);
  print(
    `Fleet ${fleet.id} is ready at ${url}.`,
    `Its signing key is ${home.signingKey}. Back it up: the server has only the public half.`,
    'Next: `holdgate policy publish FILE`, then `holdgate fleet invite`.',
  );
  if (/^http:\/\/(?!localhost\b|127\.|\[::1\])/.test(url))
    remark('Warning: over http, tokens and records travel unencrypted.');
}

async function invite({
  team,
  uses,
  expires,
  json,
}: JsonFlag & { team?: string; uses: number; expires: number }): Promise<void> {
  const { endpoint, fleet } = await openFleet(currentHome());
  const body = { team, uses, expires_in_seconds: expires / 1000 };
  const { id, token, expires_at } = (await callApi(endpoint, 'POST', '/invites', { body })).parse(Invite);
  const pinned = { fleet: fleet.id, fingerprint: await fingerprint(fleet.public_key), serial: fleet.serial };
  const code = encodeInviteCode({ url: endpoint.url, token, ...pinned });
  if (json) return printJson({ id, code, team: team ?? null, uses, expires_at });
  print(code);
  remark(`Good for ${plural(uses, 'device')} until ${expires_at}. On each, run \`holdgate join CODE --install\`.`);
}

function hooksOf({ health }: Device): string {
  const wired = health?.agents.filter((agent) => agent.wired).map(({ name }) => name);
  return wired ? wired.join(', ') || 'unwired' : 'unknown';
}

async function devices({ json }: JsonFlag): Promise<void> {
  const all = await listAll(readAdmin(currentHome()), '/devices', Device);
  if (json) return printJson(all);
  if (all.length === 0) return print('No device has joined. Run `holdgate fleet invite`.');
  const rows = all.map((device) => [
    device.id,
    device.owner ?? device.user,
    device.hostname,
    device.team ?? '-',
    device.state,
    `${device.health?.release?.serial ?? '-'}${device.health?.refusal ? ` (refused: ${device.health.refusal.code})` : ''}`,
    hooksOf(device),
    ago(device.last_seen_at),
  ]);
  print(...table([['ID', 'OWNER', 'HOST', 'TEAM', 'STATE', 'RELEASE', 'HOOKS', 'SEEN'], ...rows]));
}

async function revoke(id: string): Promise<void> {
  await callApi(readAdmin(currentHome()), 'DELETE', `/devices/${id}`);
  print(`Device ${id} is revoked. It keeps its last release, and can neither pull nor push.`);
}

export function define(command: Command): void {
  command.description('set up and manage a fleet');
  command
    .command('init')
    .description('make a signing key and register it, with the secret in HOLDGATE_ADMIN_TOKEN')
    .argument('<url>', "the fleet server's address", parsedBy(ServerUrl))
    .action(init);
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
    .addOption(jsonOption())
    .action(invite);
  command.command('devices').description("list the fleet's devices").addOption(jsonOption()).action(devices);
  command
    .command('revoke')
    .description("end a device's access")
    .argument('<id>', 'the device', parsedBy(Id))
    .action(revoke);
}
