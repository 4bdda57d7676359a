import { type Command, Option } from 'commander';
import { pageOf } from '../../../../schema/api.ts';
import { type Backtest, BacktestSummary } from '../../../../schema/backtest.ts';
import { Id } from '../../../../schema/common.ts';
import { awaitBacktest } from '../../../admin/backtest.ts';
import { readAdmin } from '../../../admin/session.ts';
import { UserError } from '../../../base/errors.ts';
import { ago, plural, table } from '../../../base/text.ts';
import { currentHome } from '../../../host/home.ts';
import { callApi } from '../../../sync/api-client.ts';
import { type JsonFlag, jsonOption, milliseconds, parsedBy } from '../../options.ts';
import { print, printJson } from '../../output.ts';

export interface WaitFlag {
  wait?: number;
}

export const waitOption = (description: string): Option =>
  new Option('--wait <duration>', description).argParser(milliseconds);

function backtestLines({ id, state, devices, calls, rules, ...backtest }: Backtest): (string | false)[] {
  const { asked, answered, affected, too_old } = devices;
  const rows = rules.map((one) => [one.rule, ...[one.newly_refused, one.newly_passed, one.devices].map(String)]);
  return [
    `Backtest ${id}, by ${backtest.created_by}, ${ago(backtest.created_at)}.`,
    `${answered} of ${plural(Math.max(asked, answered), 'device')} answered, over ${plural(calls, 'call')}.`,
    too_old > 0 && `Too old to read the draft: ${too_old} of them.`,
    answered > 0 &&
      `${backtest.newly_refused} newly refused, on ${plural(affected, 'device')}; ${backtest.newly_passed} newly passed.`,
    ...(rows.length > 0 ? ['', ...table([['RULE', 'NEWLY REFUSED', 'NEWLY PASSED', 'DEVICES'], ...rows])] : []),
    state === 'open' &&
      answered < asked &&
      `\nDevices answer as they poll, until ${backtest.expires_at}. For new totals: holdgate fleet backtest ${id}`,
  ];
}

export async function showBacktest(given: string | undefined, { json, wait = 0 }: JsonFlag & WaitFlag): Promise<void> {
  const admin = readAdmin(currentHome());
  const id = given ?? (await callApi(admin, 'GET', '/backtests?limit=1')).parse(pageOf(BacktestSummary)).items[0]?.id;
  if (!id) throw new UserError('The fleet has had no backtest. Run `holdgate policy backtest --fleet FILE`.');
  const backtest = await awaitBacktest(admin, id, wait);
  if (json) printJson(backtest);
  else print(...backtestLines(backtest));
}

export function define(command: Command): void {
  command
    .command('backtest')
    .description("show a fleet backtest's totals so far")
    .argument('[id]', 'the backtest (default: the newest)', parsedBy(Id))
    .addOption(waitOption('wait this long for every device to answer'))
    .addOption(jsonOption())
    .action(showBacktest);
}
