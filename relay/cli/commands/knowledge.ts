import type { Command } from 'commander';
import { timestamp } from '../../../schema/common.ts';
import { UserError } from '../../base/errors.ts';
import type { Desk, Reply } from '../../ops/action-context.ts';
import { clockOf, describeFinding } from '../../ops/knowledge/findings.ts';
import type { Learned } from '../../store/findings.ts';
import { deskAction } from '../op-action.ts';
import { wholeNumber } from '../options.ts';

const dataOf = (found: Learned): object => ({ ...found, confirmed_at: timestamp(found.confirmed_at) });

function byId(desk: Desk, [id = '']: string[]): Learned {
  const found = /^\d+$/.test(id) && desk.store.findings.find(clockOf(desk, desk.ops.knowledge), Number(id));
  if (!found) throw new UserError(`This project has no finding ${id}. \`holdgate knowledge list\` gives the numbers.`);
  return found;
}

function list(desk: Desk, words: string[], { limit }: { limit: number }): Reply {
  const { findings } = desk.store;
  const clock = clockOf(desk, desk.ops.knowledge);
  const terms = words.flatMap((word) => word.match(/\S+/g) ?? []);
  const found = terms.length > 0 ? findings.search(clock, terms, 1, limit) : findings.strongest(clock, limit);
  return { lines: [found.map((one) => describeFinding(one)).join('\n\n') || 'No findings.'], data: found.map(dataOf) };
}

function show(desk: Desk, args: string[]): Reply {
  const found = byId(desk, args);
  return { lines: [describeFinding(found, Infinity)], data: dataOf(found) };
}

function confirm(desk: Desk, args: string[]): Reply {
  const counted = desk.store.findings.confirm(clockOf(desk, desk.ops.knowledge), byId(desk, args).id);
  const found = byId(desk, args);
  const opening = counted ? 'Confirmed.' : 'This session has vouched for it already.';
  return { lines: [`${opening} Finding ${found.id} has strength ${found.strength.toFixed(2)}.`], data: dataOf(found) };
}

function forget(desk: Desk, args: string[]): Reply {
  const found = byId(desk, args);
  desk.store.findings.forget(desk.project, found.id);
  return { lines: [`Finding ${found.id} is forgotten.`], data: dataOf(found) };
}

export function define(command: Command): void {
  command.description('what earlier sessions found in this project');
  deskAction(
    command
      .command('list [words...]', { isDefault: true })
      .alias('search')
      .description('list findings: the strongest first, or those that best match the words')
      .option('--limit <n>', 'how many', wholeNumber, 20),
    list,
  );
  deskAction(command.command('show <id>').description('print a finding whole'), show);
  deskAction(command.command('confirm <id>').description('strengthen a finding that proved right'), confirm);
  deskAction(command.command('forget <id>').description('remove a finding that is wrong'), forget);
}
