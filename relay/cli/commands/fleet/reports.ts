import { type Command, Option } from 'commander';
import { Id, TeamName } from '../../../../schema/common.ts';
import { Reason } from '../../../../schema/exception.ts';
import { describeOwner } from '../../../../schema/owner.ts';
import { REPORT_STATES, Report } from '../../../../schema/report.ts';
import { ago, oneLine } from '../../../base/text.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../../options.ts';
import { print, printJson } from '../../output.ts';
import { ask, list } from './request.ts';

const whoOf = ({ device }: Report): string => `${describeOwner(device)} on ${device.hostname}`;

function reportLines(report: Report): string[] {
  const { id, rule, evidence, reason, closed_by, reply } = report;
  return [
    `${id}  ${rule}, from ${whoOf(report)}, ${ago(report.received_at)}`,
    `  Reason:  ${reason ?? '(none given)'}`,
    `  Refused: ${evidence || '(the call stayed on the device)'}`,
    ...(report.rule_owner ? [`  Rule owner: ${report.rule_owner}`] : []),
    ...(closed_by ? [`  Closed by ${closed_by}${reply ? `: ${reply}` : ', without a reply'}`] : []),
  ].map(oneLine);
}

async function listReports({ json, state, ...filters }: JsonFlag & { state: string }): Promise<void> {
  const all = await list('/reports', Report, state === 'all' ? filters : { ...filters, state });
  if (json) printJson(all);
  else if (all.length === 0) print(state === 'all' ? 'No refusal was reported.' : `No report is ${state}.`);
  else print(...all.flatMap(reportLines));
}

async function closeReport(id: string, { reply, json }: JsonFlag & { reply?: string }): Promise<void> {
  const closed = (await ask('POST', `/reports/${id}/close`, { reply })).parse(Report);
  if (json) printJson(closed);
  else
    print(
      `The report of ${closed.rule} from ${whoOf(closed)} is closed. The device hears of it if it polls within 30 days.`,
    );
}

export function define(command: Command): void {
  const reports = command.command('reports').description('list and answer reports of wrong refusals');
  reports
    .command('list', { isDefault: true })
    .description('list reports, newest first')
    .addOption(new Option('--state <state>', 'which').choices([...REPORT_STATES, 'all']).default('open'))
    .option('--team <name>', "only this team's", parsedBy(TeamName))
    .option('--rule <id>', "only this rule's")
    .addOption(jsonOption())
    .action(listReports);
  reports
    .command('close')
    .description('take a report off the queue, and tell whoever sent it')
    .argument('<id>', 'the report', parsedBy(Id))
    .option('--reply <text>', 'the answer that they are shown', parsedBy(Reason))
    .addOption(jsonOption())
    .action(closeReport);
}
