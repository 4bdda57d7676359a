import { basename } from 'node:path';
import { type Command, Option } from 'commander';
import * as v from 'valibot';
import { AND_BENEATH, CallVerdict } from '../../../schema/activity.ts';
import { CALL_FILTERS, NO_TIME_BETWEEN } from '../../../schema/activity-search.ts';
import { program } from '../../agents/generic/index.ts';
import { AGENTS } from '../../agents/index.ts';
import { UserError } from '../../base/errors.ts';
import { truncate } from '../../base/text.ts';
import { fileStamp } from '../../host/files.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type FoundCall, type HistoryFilters, searchHistory } from '../history-search.ts';
import { type JsonFlag, jsonOption, parsedBy, wholeNumber } from '../options.ts';
import { printJsonLines, printTable, remark } from '../output.ts';
import { timeOption } from './fleet/request.ts';

const SHOWN_BY_DEFAULT = 50;
const SESSION_LENGTH = 8;
const SUBJECT_LENGTH = 120;

const filled = parsedBy(v.pipe(v.string(), v.trim(), v.nonEmpty('Expected some text')));
const oneVerdict = parsedBy(v.picklist(CallVerdict.options, `Expected one of ${CallVerdict.options.join(', ')}`));
const verdicts = (typed: string, earlier: CallVerdict[] = []): CallVerdict[] => [
  ...earlier,
  ...typed.split(',').map((one) => oneVerdict(one.trim().toLowerCase())),
];

/** The shortest start that tells the listed sessions apart, since some agents' ids begin with the time. */
function sessionLength(calls: readonly FoundCall[]): number {
  const sessions = [...new Set(calls.map(({ session }) => session ?? ''))];
  let length = SESSION_LENGTH;
  while (new Set(sessions.map((session) => session.slice(0, length))).size < sessions.length) length++;
  return length;
}

const shown = (text: string, most: number): string => truncate(text.replaceAll('\t', ' '), most);

/** Says why a call was found where its command does not, as when a script contacted the host. */
function describeCall({ subject, cwd, rules, matched = [] }: FoundCall): string {
  const text = shown(subject.startsWith(`${cwd}/`) ? subject.slice(cwd.length + 1) : subject, SUBJECT_LENGTH);
  const unsaid = matched.filter((item) => !text.includes(item.replace(AND_BENEATH, ''))).join(', ');
  return [text, unsaid && `→ ${shown(unsaid, SUBJECT_LENGTH)}`, rules.length > 0 && `[${rules.join(', ')}]`]
    .filter(Boolean)
    .join('  ');
}

function printCalls(calls: readonly FoundCall[]): void {
  const length = sessionLength(calls);
  printTable(
    calls.map((call) => [
      `${call.ts.slice(0, 19)}Z`,
      shown(call.session?.slice(0, length) || '-', 64),
      shown(call.actor === 'lead' ? call.agent : `${call.agent}/${call.actor}`, 40),
      shown(basename(call.repo ?? call.cwd), 30),
      call.verdict ?? '-',
      shown(call.tool, 40),
      describeCall(call),
    ]),
  );
}

function history(
  words: string[],
  { json, limit, ...flags }: Omit<HistoryFilters, 'words'> & JsonFlag & { limit?: number },
): void {
  if (flags.since && flags.until && flags.since > flags.until) throw new UserError('--since is after --until.');
  if (flags.since && flags.since === flags.until) throw new UserError(`${NO_TIME_BETWEEN}.`);
  const device = currentDevice();
  const most = limit ?? (json ? Infinity : SHOWN_BY_DEFAULT);
  // Looking must not make a database where no hook has ever run.
  const search = fileStamp(device.home.database)
    ? searchHistory(device, currentWorld(), { words, ...flags })
    : undefined;
  const found = search?.take(most + 1).toArray() ?? [];
  const calls = found.slice(0, most).reverse();
  if (json) printJsonLines(calls);
  else if (calls.length > 0) printCalls(calls);
  else {
    const isEmpty = !search || device.store.get().history.newest() === 0;
    printTable(
      [],
      isEmpty ? 'No tool call is in the history. `holdgate status` shows which agents are wired.' : 'No call matches.',
    );
  }
  if (found.length > most && limit === undefined) remark(`These are the newest ${most}. --limit shows more.`);
}

export function define(command: Command): void {
  command
    .description('list and search the tool calls that agents made on this machine, oldest first')
    .argument('[words...]', 'only calls whose tool, command, effects or rules have all of these')
    .option('--path <path>', 'only calls that read, write or delete this file, folder or glob', filled)
    .option('--broad', 'with --path, also calls that read the whole repository')
    .option('--changes', 'only calls that write or delete, and with --path, that path')
    .option('--host <host>', 'only calls that contact this host or its subdomains', (typed) =>
      parsedBy(v.unwrap(CALL_FILTERS.host))(filled(typed)),
    )
    .option('--session <id>', 'only this session, by its id or the start of it', filled)
    .addOption(new Option('--agent <name>', 'only this agent').choices([...AGENTS.keys(), program.name]))
    .option('--repo <name>', 'only this repository, such as shop or github.com/example/shop', filled)
    .option('--verdict <verdicts>', `only these, of ${CallVerdict.options.join(',')}`, verdicts)
    .addOption(timeOption('--since', 'from'))
    .addOption(timeOption('--until', 'before'))
    .option('--limit <n>', `only the newest (default: ${SHOWN_BY_DEFAULT}, or all with --json)`, wholeNumber)
    .addOption(jsonOption('JSON Lines'))
    .action(history);
}
