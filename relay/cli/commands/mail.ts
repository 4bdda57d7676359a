import { type Command, Option } from 'commander';
import { durationMs, Id, TeamName } from '../../../schema/common.ts';
import { type Audience, MAX_MAIL_LENGTH } from '../../../schema/mail.ts';
import { makeLeadKey, readLeadKey, sendLeadMail } from '../../admin/lead-mail.ts';
import { sendAdminMail } from '../../admin/mail.ts';
import { keyFromEnv, readKey, readSignerKey } from '../../admin/signing-key.ts';
import { UserError } from '../../base/errors.ts';
import { type ActionContext, checkedText, type Reply } from '../../ops/action-context.ts';
import { checkedLife, listMail, listSessions, sendMail } from '../../ops/mail/actions.ts';
import { isPersonAtTerminal, opAction } from '../op-action.ts';
import { milliseconds, parsedBy } from '../options.ts';

interface Options {
  to?: string;
  overseer?: boolean;
  fleet?: boolean;
  team?: string;
  device?: string;
  expires?: number;
}

function audienceOf({ fleet, team, device }: Options): Audience | undefined {
  if (team) return { kind: 'team', team };
  if (device) return { kind: 'device', device };
  return fleet ? { kind: 'fleet' } : undefined;
}

/** A machine that has a lead's key, and none that signs policy, sends as that lead. */
async function signAndSend(
  { device: { home }, now }: ActionContext,
  letter: { text: string; audience: Audience; lifeMs: number },
): Promise<{ id: string; expires_at: string; rank: 'admin' | 'lead' }> {
  const { audience } = letter;
  const signsPolicy = keyFromEnv() ?? readKey(home) ?? readSignerKey(home);
  const leadKey = !signsPolicy && readLeadKey(home);
  if (!signsPolicy && !leadKey && audience.kind === 'team') {
    throw new UserError(
      "This machine has no key that signs mail. A team's lead runs `holdgate mail key`, and an admin `holdgate fleet login URL --key FILE`.",
    );
  }
  if (!leadKey) return { ...(await sendAdminMail(home, letter, now)), rank: 'admin' };
  if (audience.kind !== 'team') throw new UserError("A lead's key sends only to the lead's own team. Use --team NAME.");
  return { ...(await sendLeadMail(home, leadKey, { ...letter, team: audience.team }, now)), rank: 'lead' };
}

async function showLeadKey(
  { device, session }: ActionContext,
  _: string[],
  options: { new?: boolean },
): Promise<Reply> {
  if (session) throw new UserError("An agent sends as a peer. A lead's key is made by a person.");
  const { public_key } = (!options.new && readLeadKey(device.home)) || (await makeLeadKey(device.home));
  return {
    lines: [
      `Your key is in ${device.home.leadKey}. Once a published policy names it under your team, send with \`holdgate mail send --team TEAM\`:`,
      ...['teams:', '  TEAM:', '    leads:', `      YOUR NAME: "${public_key}"`],
    ],
    data: { public_key },
  };
}

async function send(context: ActionContext, words: string[], options: Options): Promise<Reply> {
  const { to, overseer = isPersonAtTerminal(), expires } = options;
  const audience = audienceOf(options);
  if (!audience) return sendMail(context, { text: words.join(' '), to, overseer, lifeMs: expires });
  if (context.session) throw new UserError('An agent sends as a peer. Admin mail is sent by a person.');
  const text = checkedText('message', words.join(' '), MAX_MAIL_LENGTH);
  const lifeMs = checkedLife(expires ?? durationMs('1d'));
  const { id, rank, expires_at } = await signAndSend(context, { text, audience, lifeMs });
  return {
    lines: [`Signed and sent. Devices take it at their next poll, until ${expires_at}.`],
    data: { id, rank, audience, expires_at },
  };
}

export function define(command: Command): void {
  command.description('send messages that surface in running agents');
  opAction(command.command('list').description('list the unexpired mail here'), listMail);
  opAction(command.command('sessions').description('list the open sessions on this machine'), listSessions);
  opAction(
    command
      .command('key')
      .description("make a key for mail to the team that you lead, and print the policy's line for it")
      .option('--new', 'replace the key that this machine has'),
    showLeadKey,
  );
  const admin = (flags: string, whom: string, ...others: string[]): Option =>
    new Option(flags, `as admin, signed, to ${whom}`).conflicts(['to', 'overseer', ...others]);
  opAction(
    command
      .command('send <text...>')
      .description("send to this project's sessions, or to those that an option names")
      .option('--to <session>', "one session on this machine, by its id or the id's start")
      .option('--overseer', 'rank above peers, which is the default at a terminal; not for agents')
      .addOption(admin('--fleet', 'every device', 'team', 'device'))
      .addOption(admin('--team <name>', "a team's devices; or as its lead", 'device').argParser(parsedBy(TeamName)))
      .addOption(admin('--device <id>', 'one device').argParser(parsedBy(Id)))
      .option('--expires <duration>', 'how long it waits, up to 30d (default: 4h, or 1d if signed)', milliseconds),
    send,
  );
}
