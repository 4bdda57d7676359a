import { promisify } from 'node:util';
import { type Command, Option } from 'commander';
import { ACTIVITY_EXPORT_CURSOR } from '../../../../schema/activity-search.ts';
import { StoredRecord } from '../../../../schema/api.ts';
import { CURSOR_HEADER, ExportFormat, MORE_HEADER } from '../../../../schema/export.ts';
import { UserError } from '../../../base/errors.ts';
import { printable } from '../../../base/text.ts';
import { readIfPresent, replaceFile } from '../../../host/files.ts';
import { type JsonFlag, jsonOption, wholeNumber } from '../../options.ts';
import { printJsonLines, printTable } from '../../output.ts';
import { explainNoActivity, withEffectFilters } from './history.ts';
import { get, list, timeOption } from './request.ts';

const MAX_SUMMARY_LENGTH = 200;

interface Search {
  search?: string;
}

function rowOf({ ts, device, kind, rule, op, evidence, reason, text, state, count }: StoredRecord): string[] {
  const summary = String(evidence || reason || text || state || '').slice(0, MAX_SUMMARY_LENGTH);
  return [ts, device, kind, String(rule ?? op ?? '-'), Number(count) > 1 ? `${count} times: ${summary}` : summary];
}

async function records({ json, limit, search, ...filters }: JsonFlag & Search & { limit: number }): Promise<void> {
  const found = (await list('/records', StoredRecord, { ...filters, q: search }, limit)).reverse();
  if (json) printJsonLines(found);
  else printTable(found.map(rowOf), 'No record matches.');
}

const RECORD_CURSOR = /^\d{1,15}$/;

function readCursor(file: string, shape: RegExp): string | undefined {
  const cursor = readIfPresent(file)?.toString().trim();
  if (!cursor || shape.test(cursor)) return cursor || undefined;
  if (RECORD_CURSOR.test(cursor) || ACTIVITY_EXPORT_CURSOR.test(cursor)) {
    throw new UserError(`Records and activity each need a cursor file of their own, and ${file} is the other's.`);
  }
  throw new UserError(`${file} does not hold a cursor. Name a file that only this command writes.`);
}

const write = promisify((text: string, done: (error?: Error | null) => void) => process.stdout.write(text, done));

interface ExportOptions extends Search, Partial<Record<'cursorFile' | 'path' | 'host' | 'repo', string>> {
  activity?: boolean;
}

async function exportAll({ cursorFile, search, activity, ...filters }: ExportOptions): Promise<void> {
  if (!activity && (filters.path ?? filters.host ?? filters.repo) !== undefined) {
    throw new UserError('--path, --host and --repo filter tool calls. Add --activity, or use --search for records.');
  }
  let cursor = cursorFile && readCursor(cursorFile, activity ? ACTIVITY_EXPORT_CURSOR : RECORD_CURSOR);
  for (let more = true; more; ) {
    const { text, headers } = await (activity
      ? get('/activity/export', { ...filters, cursor }).catch(explainNoActivity)
      : get('/export', { ...filters, q: search, cursor }));
    cursor = headers.get(CURSOR_HEADER) ?? undefined;
    if (!cursor) throw new UserError('The answer is not an export. Check the address, and any proxy in between.');
    // The cursor moves only once its records are written.
    await write(process.stdout.isTTY ? printable(text.replaceAll('\r\n', '\n')) : text);
    if (cursorFile) replaceFile(cursorFile, `${cursor}\n`);
    more = headers.get(MORE_HEADER) === 'true';
  }
}

const withFilters = (command: Command): Command =>
  command
    .option('--kind <kind>', 'only this kind, such as reject, journal or note')
    .option('--device <id>', "only this device's")
    .option('--team <name>', "only this team's")
    .option('--rule <id>', "only this rule's")
    .option('--op <name>', 'only what this op refused by itself, with no rule')
    .option('--layer <name>', 'only those of the fleet, user or repo policy')
    .option('--session <id>', "only this session's")
    .option('--search <words>', 'only those that hold all of these words and quoted phrases')
    .addOption(timeOption('--since', 'from'))
    .addOption(timeOption('--until', 'before'));

export function define(command: Command): void {
  withFilters(command.command('records').description("list and search the fleet's records"))
    .option('--limit <n>', 'how many of the newest', wholeNumber, 50)
    .addOption(jsonOption('JSON Lines'))
    .action(records);
  const exporting = withFilters(
    command.command('export').description("print all of the fleet's records, in order of arrival"),
  ).addOption(
    new Option('--activity', 'print tool calls instead').conflicts(['kind', 'rule', 'op', 'layer', 'search']),
  );
  withEffectFilters(exporting, 'with --activity, ')
    .addOption(new Option('--format <format>', 'JSON Lines or CSV').choices(ExportFormat.options).default('jsonl'))
    .addOption(jsonOption('JSON Lines, as by default').conflicts('format'))
    .option('--cursor-file <file>', 'go on from where this file says, and keep it up to date')
    .action(({ json: _, ...options }) => exportAll(options));
}
