// The activity that the server holds, and how admins ask for it.
import * as v from 'valibot';
import { CallVerdict, MAX_EFFECT_LENGTH, PATH_LISTS, touchesHost } from './activity.ts';
import { cursorLike, inTimeOrder, PageSize, queryOf, RECORD_FILTERS } from './api.ts';
import { Count, Id, Timestamp, text } from './common.ts';
import { ExportFormat } from './export.ts';
import { isPathFound, searchedPath, WHOLE_REPOSITORY } from './path-search.ts';
import { MAX_NAME_LENGTH } from './record.ts';
import { isRepoFound, searchedRepo } from './repository-name.ts';

const Names = v.array(v.string());

/** A line of an object in the bucket. The server fills in who sent it. */
export const StoredCall = v.object({
  /** The device's time, or the batch's arrival when the device's clock was ahead. */
  ts: Timestamp,
  device_ts: Timestamp,
  received_at: Timestamp,
  device: Id,
  team: v.nullable(v.string()),
  teams: Names,
  hostname: v.string(),
  os_user: v.string(),
  owner: v.string(),
  owner_verified: v.boolean(),
  batch: Id,
  seq: Count,
  session: v.string(),
  agent: v.string(),
  actor: v.string(),
  repo: v.nullable(v.string()),
  tool: v.string(),
  verdict: CallVerdict,
  rules: Names,
  programs: Names,
  read: Names,
  written: Names,
  deleted: Names,
  hosts: Names,
  unknown: v.boolean(),
  cut: v.boolean(),
  withheld: v.nullable(v.string()),
});
export type StoredCall = v.InferOutput<typeof StoredCall>;

/** People paste addresses, and write `*.example.com` for what `example.com` already means. */
function searchedHost(typed: string): string {
  const name = typed.trim().replace(/^\*\./, '');
  const host = URL.parse(name.includes('://') ? name : `https://${name}`)?.hostname ?? name;
  return host.toLowerCase().replace(/\.$/, '');
}

const { device, team, session, since, until } = RECORD_FILTERS;

export const CALL_FILTERS = {
  path: v.optional(v.pipe(text(MAX_EFFECT_LENGTH), v.transform(searchedPath))),
  /** With `path`, also the calls that read the whole repository. */
  broad: v.optional(v.picklist(['true', 'false'], 'Expected true or false')),
  host: v.optional(v.pipe(text(MAX_EFFECT_LENGTH), v.transform(searchedHost))),
  repo: v.optional(v.pipe(text(MAX_NAME_LENGTH), v.trim(), v.transform(searchedRepo))),
  team,
  device,
  session,
  since,
  until,
};

/** A row of the index, by its last day, its first day and its id, and how many of its batches are left to read. */
export const CallCursor = v.optional(cursorLike(/^-?\d{1,15}_-?\d{1,15}_\d{1,15}(_\d{1,4})?$/));

/** Days are searched from the latest back, and this is the one that a search with this cursor has yet to finish. */
export const dayOfCursor = (cursor: string): number => Number(cursor.split('_')[0]);

/** People give one date twice to mean that day, and would take the empty answer for an all-clear. */
export const NO_TIME_BETWEEN =
  'since and until are the same, and until is not included. For one day, give the next as until';

const spansTime = <Query extends { since?: number; until?: number }>() =>
  v.check<Query, string>(({ since, until }) => since === undefined || since !== until, NO_TIME_BETWEEN);

/** GET /activity. */
export const CallsQuery = v.pipe(queryOf({ ...CALL_FILTERS, cursor: CallCursor }), inTimeOrder(), spansTime());
export type CallsQuery = v.InferOutput<typeof CallsQuery>;
export type CallFilters = Omit<CallsQuery, 'cursor'>;

/** A time, and part way through an export also its end and a place in the index. No cursor of records looks like it. */
export const ACTIVITY_EXPORT_CURSOR = /^a\d{1,15}(_\d{1,15}_\d{1,15}_\d{1,4})?$/;

/** GET /activity/export. */
export const CallsExportQuery = v.pipe(
  queryOf({
    ...CALL_FILTERS,
    format: v.optional(ExportFormat, 'jsonl'),
    cursor: v.optional(cursorLike(ACTIVITY_EXPORT_CURSOR)),
  }),
  inTimeOrder(),
  spansTime(),
);
export type CallsExportQuery = v.InferOutput<typeof CallsExportQuery>;

/** What a call did to a path or host, such as `read` and `.env`. */
export type Touch = [effect: (typeof PATH_LISTS)[number] | 'hosts', item: string];

/** The paths and hosts of a call that the search asked about. */
export function touchesFound(call: StoredCall, { path, host, broad }: CallFilters): Touch[] {
  const counts = (list: string, item: string): boolean =>
    broad === 'true' || path === '.' || list !== 'read' || item !== WHOLE_REPOSITORY;
  return [
    ...PATH_LISTS.flatMap((list) =>
      call[list]
        .filter((item) => path !== undefined && counts(list, item) && isPathFound(item, path))
        .map((item): Touch => [list, item]),
    ),
    ...call.hosts
      .filter((item) => host !== undefined && touchesHost({ hosts: [item] }, host))
      .map((item): Touch => ['hosts', item]),
  ];
}

/** The index has settled `device` and `team` already. */
export function isCallFound(call: StoredCall, filters: CallFilters): boolean {
  const { session = call.session, repo, since = -Infinity, until = Infinity } = filters;
  const at = Date.parse(call.ts);
  if (at < since || at >= until || session !== call.session) return false;
  if (repo !== undefined && !isRepoFound(call.repo, repo)) return false;
  const effects = touchesFound(call, filters).map(([effect]) => effect);
  return (
    (filters.path === undefined || effects.some((effect) => effect !== 'hosts')) &&
    (filters.host === undefined || effects.includes('hosts'))
  );
}

/** GET /activity/totals. */
export const ActivityTotalsQuery = queryOf({
  device,
  limit: PageSize,
  cursor: v.optional(v.pipe(cursorLike(/^\d{1,15}$/), v.transform(Number))),
});
export type ActivityTotalsQuery = v.InferOutput<typeof ActivityTotalsQuery>;

/** What arrived from a device on a UTC day. Several for one day are added up. */
export const ActivityTotal = v.object({
  device: Id,
  date: v.string(),
  batches: Count,
  calls: Count,
  /** Batches whose upload was cut off, and that the device has yet to send again. Their calls are not counted. */
  unfinished: Count,
});
export type ActivityTotal = v.InferOutput<typeof ActivityTotal>;
