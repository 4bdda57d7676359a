import type { Command } from 'commander';
import * as v from 'valibot';
import { NO_BUCKET } from '../../../../schema/activity.ts';
import { type CallFilters, CallsQuery, dayOfCursor, StoredCall } from '../../../../schema/activity-search.ts';
import {
  briefEffects,
  type EffectLists,
  effectsShown,
  type FoundSession,
  sessionKeyOf,
  sessionsOf,
} from '../../../../schema/activity-sessions.ts';
import { pageOf } from '../../../../schema/api.ts';
import { describeIssues, timestamp } from '../../../../schema/common.ts';
import { FROM_ROOT_HINT, isFromRoot, searchedPath } from '../../../../schema/path-search.ts';
import { UserError } from '../../../base/errors.ts';
import { ApiFailure, type Filters } from '../../../sync/api-client.ts';
import { type JsonFlag, jsonOption, wholeNumber } from '../../options.ts';
import { print, printJson, printTable, remark } from '../../output.ts';
import { get, timeOption } from './request.ts';

/** A request looks through up to 10,000 devices' days, or 30 batches that may match. */
const MOST_REQUESTS = 100;
const ITEMS_SHOWN = 3;

type Options = JsonFlag & { calls?: boolean; broad?: boolean; all?: boolean; limit: number } & Partial<
    Record<Exclude<keyof CallsQuery, 'broad'>, string>
  >;

export function explainNoActivity(error: unknown): never {
  if (error instanceof ApiFailure && error.code === 'not_found') {
    throw new UserError('The server is too old to keep activity. Deploy this version of it first.');
  }
  if (error instanceof ApiFailure && error.code === NO_BUCKET) {
    throw new UserError('The server has no bucket, so it keeps no activity. docs/archive.md says how to add one.');
  }
  throw error;
}

async function search(typed: Filters, { calls, all, limit }: Options) {
  const found: StoredCall[] = [];
  const sessions = new Set<string>();
  let { cursor } = typed;
  for (let requests = 1; ; requests++) {
    const answer = await get('/activity', { ...typed, cursor }).catch(explainNoActivity);
    const { items, next } = answer.parse(pageOf(StoredCall));
    found.push(...items);
    for (const call of items) sessions.add(sessionKeyOf(call));
    const isEnough = (calls ? found.length : sessions.size) >= limit || requests >= MOST_REQUESTS;
    if (next === null || (isEnough && !all)) return { found, next };
    cursor = next;
  }
}

const inWords = (effects: EffectLists): string =>
  briefEffects(effects, ITEMS_SHOWN)
    .map(({ verb, items, more }) => `${verb} ${items.join(', ')}${more > 0 ? ` and ${more} more` : ''}`)
    .join('; ');

const toSeconds = (ts: string): string => ts.replace(/\.\d+Z$/, 'Z');

const sessionRows = (sessions: FoundSession[]): string[][] => [
  ['LAST CALL', 'DEVICE', 'OWNER', 'REPOSITORY', 'SESSION', 'CALLS', 'EFFECTS'],
  ...sessions.map((one) => [
    ...[toSeconds(one.last_ts), one.hostname, one.owner, one.repo ?? '-', one.session],
    ...[`${one.calls}${one.denied > 0 ? ` (${one.denied} denied)` : ''}`, inWords(one) || '-'],
  ]),
];

const callRows = (calls: StoredCall[], filters: CallFilters): string[][] => [
  ['TIME', 'DEVICE', 'SESSION', 'TOOL', 'VERDICT', 'EFFECTS'],
  ...calls.map((call) => [
    ...[toSeconds(call.ts), call.hostname, call.session, call.tool, call.verdict],
    call.withheld ? `withheld (${call.withheld})` : inWords(effectsShown(call, filters)) || '-',
  ]),
];

const BROAD_HINT = 'Calls that read a whole repository are left out; --broad counts them.';
const NO_MATCH = 'No call matches. Devices send calls about every 30 minutes, if the policy has `activity`.';

const SESSION_HINT = '--session takes the whole id, as this command lists it.';

const hintsForNoMatch = ({ path, broad, session }: CallFilters): (string | false)[] => [
  path !== undefined &&
    /^[^/~]+$/.test(path) &&
    path !== '.' &&
    `For that name in any folder, give --path '**/${path}'.`,
  path !== undefined && !broad && BROAD_HINT,
  session !== undefined && SESSION_HINT,
];

async function history(options: Options): Promise<void> {
  const { json, calls, broad, all: _all, limit: _limit, ...given } = options;
  const typed = { ...given, broad: broad ? 'true' : undefined };
  // An empty value, as from a variable that is not set, would otherwise mean everything.
  const empty = Object.entries(given).find(([, value]) => value?.trim() === '');
  if (empty) throw new UserError(`--${empty[0]} is empty. Give it a value, or leave it out.`);
  const parsed = v.safeParse(CallsQuery, typed);
  if (!parsed.success) throw new UserError(`${describeIssues(parsed.issues)}.`);
  const filters = parsed.output;

  const { found, next } = await search(typed, options);
  const inOrder = found.sort((a, b) => Date.parse(a.ts) - Date.parse(b.ts) || a.seq - b.seq);
  const sessions = calls ? [] : sessionsOf(found, filters).reverse();
  if (json) printJson({ items: calls ? inOrder : sessions, next });
  else if (found.length > 0) printTable(calls ? callRows(inOrder, filters) : sessionRows(sessions));
  else print(next ? 'No match so far.' : NO_MATCH, ...hintsForNoMatch(filters));
  if (next) {
    const day = timestamp(dayOfCursor(next)).slice(0, 10);
    remark(`The search was cut short: calls of ${day} (UTC) and earlier may match too.`);
    remark(`Go on with --cursor ${next}, search to the end with --all, or narrow it with --since, --repo or --team.`);
  }
}

export const withEffectFilters = (command: Command, note = ''): Command =>
  command
    .option('--path <path>', `${note}only calls that read, wrote or deleted this file, folder or glob`)
    .option('--host <name>', `${note}only calls that contacted this host or a subdomain`)
    .option('--repo <name>', `${note}only in this repository, such as shop or github.com/example/shop`)
    .hook('preAction', () => {
      const { path } = command.opts<{ path?: string }>();
      if (path && isFromRoot(searchedPath(path))) remark(`${FROM_ROOT_HINT} Quote a ~, or your shell replaces it.`);
    });

export function define(command: Command): void {
  withEffectFilters(command.command('history').description('find the sessions that touched a path or a host'))
    .option('--broad', 'with --path, also calls that read the whole repository')
    .option('--device <id>', "only this device's")
    .option('--team <name>', "only this team's")
    .option('--session <id>', "only this session's")
    .addOption(timeOption('--since', 'from'))
    .addOption(timeOption('--until', 'before'))
    .option('--calls', 'one line for each call, instead of each session')
    .option('--limit <n>', 'stop searching once there are this many lines', wholeNumber, 50)
    .option('--all', 'search to the end, however long it takes')
    .option('--cursor <cursor>', 'go on from where a search with the same filters was cut short')
    .addOption(jsonOption())
    .action(history);
}
