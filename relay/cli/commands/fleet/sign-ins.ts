import type { Command } from 'commander';
import { Principal } from '../../../../schema/access.ts';
import { ownerKey } from '../../../../schema/health.ts';
import { SignInSummary } from '../../../../schema/sign-in.ts';
import { UserError } from '../../../base/errors.ts';
import { ago } from '../../../base/text.ts';
import { type JsonFlag, jsonOption } from '../../options.ts';
import { print, printJson, printTable } from '../../output.ts';
import { ask, get, list } from './request.ts';

async function listSignIns({ json }: JsonFlag): Promise<void> {
  const all = await list('/sign-ins', SignInSummary);
  if (json) return printJson(all);
  if (all.length === 0) return print('Nobody has signed in through an identity provider lately.');
  const rows = all.map(({ id, email, role, hostname, state, checked_at, expires_at }) => [
    ...[id, email, role ?? 'none', hostname ?? 'a browser', state],
    ...[ago(checked_at), expires_at],
  ]);
  printTable([['ID', 'PERSON', 'ROLE', 'WHERE', 'STATE', 'CHECKED', 'EXPIRES'], ...rows]);
}

async function endSignIns(who: string): Promise<void> {
  const all = await list('/sign-ins', SignInSummary);
  const chosen = all.filter(({ id, email, state }) => state === 'active' && [id, email].includes(ownerKey(who)));
  if (chosen.length === 0) throw new UserError(`No active sign-in matches ${who}. See \`holdgate fleet sign-ins\`.`);
  // This machine's own sign-in goes last, since the others are ended with it.
  const own = (await get('/whoami')).parse(Principal).sign_in?.id;
  for (const { id, email } of chosen.toSorted((a, b) => Number(a.id === own) - Number(b.id === own))) {
    await ask('DELETE', `/sign-ins/${id}`);
    print(`Sign-in ${id} of ${email} has ended.`);
  }
}

export function define(command: Command): void {
  const signIns = command.command('sign-ins').description("list and end people's sign-ins");
  signIns.command('list', { isDefault: true }).description('list sign-ins').addOption(jsonOption()).action(listSignIns);
  signIns
    .command('end')
    .description("end a sign-in, or all of a person's")
    .argument('<who>', "a sign-in's id, or an email address")
    .action(endSignIns);
}
