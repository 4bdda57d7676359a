import { type Command, Option } from 'commander';
import * as v from 'valibot';
import { AuditEntry, NewToken, ROLES, type Role, Token, TokenName } from '../../../../schema/access.ts';
import { Id } from '../../../../schema/common.ts';
import { Provenance } from '../../../../schema/provenance.ts';
import { ago } from '../../../base/text.ts';
import { type JsonFlag, jsonOption, milliseconds, parsedBy, wholeNumber } from '../../options.ts';
import { print, printJson, printJsonLines, printTable, remark } from '../../output.ts';
import { statedFacts } from '../../provenance-lines.ts';
import { ask, list, timeOption } from './request.ts';

async function createToken(
  name: string,
  { role, expires, json }: JsonFlag & { role: Role; expires?: number },
): Promise<void> {
  const body = { name, role, expires_in_seconds: expires && expires / 1000 };
  const created = (await ask('POST', '/tokens', body)).parse(NewToken);
  if (json) return printJson(created);
  print(created.token);
  remark(
    `Token ${created.id} has the role ${role} until ${created.expires_at ?? 'it is revoked'}. It is shown only now.`,
  );
  if (created.ends_with_sign_in) {
    remark(
      `It ends when your sign-in does, unless another admin first runs \`holdgate fleet token keep ${created.id}\`.`,
    );
  }
}

async function listTokens({ json }: JsonFlag): Promise<void> {
  const all = await list('/tokens', Token);
  if (json) return printJson(all);
  if (all.length === 0) return print('There are no tokens. Run `holdgate fleet token create NAME --role ROLE`.');
  const rows = all.map(({ id, name, role, state, expires_at, last_used_at, ends_with_sign_in }) => [
    ...[id, name, role, state],
    ...[ends_with_sign_in ? `with a sign-in, by ${expires_at}` : (expires_at ?? 'never'), ago(last_used_at)],
  ]);
  printTable([['ID', 'NAME', 'ROLE', 'STATE', 'EXPIRES', 'USED'], ...rows]);
}

async function keepToken(id: string): Promise<void> {
  await ask('POST', `/tokens/${id}/keep`);
  print(`Token ${id} is kept, and no longer ends with a sign-in.`);
}

async function revokeToken(id: string): Promise<void> {
  await ask('DELETE', `/tokens/${id}`);
  print(`Token ${id} is revoked.`);
}

function describeDetail({ provenance, ...detail }: AuditEntry['detail']): string {
  const stated = v.is(Provenance, provenance) ? statedFacts(provenance) : [];
  const parts = [
    Object.keys(detail).length > 0 && JSON.stringify(detail),
    stated.length > 0 && `The publisher states: ${stated.join('; ')}`,
  ];
  return parts.filter(Boolean).join(' ');
}

async function audit({ json, limit, ...filters }: JsonFlag & { limit: number }): Promise<void> {
  const entries = (await list('/audit', AuditEntry, filters, limit)).reverse();
  if (json) return printJsonLines(entries);
  const rows = entries.map(({ at, actor, action, target, detail }) => [
    ...[at, actor.name, action, target ?? '-'],
    describeDetail(detail),
  ]);
  printTable(rows, 'No entry matches.');
}

export function define(command: Command): void {
  const token = command.command('token').description('create, list and revoke API tokens');
  token
    .command('create')
    .description('print a new token')
    .argument('<name>', 'who or what holds it, as the audit log will say', parsedBy(TokenName))
    .addOption(new Option('--role <role>', 'what it may do').choices(ROLES).default('viewer'))
    .option('--expires <duration>', 'how long it is good for (default: until it is revoked)', milliseconds)
    .addOption(jsonOption())
    .action(createToken);
  token.command('list', { isDefault: true }).description('list tokens').addOption(jsonOption()).action(listTokens);
  token
    .command('keep')
    .description('let a token that another person made outlast their sign-in')
    .argument('<id>', 'the token', parsedBy(Id))
    .action(keepToken);
  token.command('revoke').description('end a token').argument('<id>', 'the token', parsedBy(Id)).action(revokeToken);

  command
    .command('audit')
    .description('show what admins and approvers did')
    .option('--actor <name>', "only this person's or token's actions")
    .option('--action <name>', 'only this action, such as device.revoke')
    .option('--target <id>', 'only actions on this')
    .addOption(timeOption('--since', 'from'))
    .addOption(timeOption('--until', 'before'))
    .option('--limit <n>', 'how many of the newest', wholeNumber, 50)
    .addOption(jsonOption('JSON Lines'))
    .action(audit);
}
