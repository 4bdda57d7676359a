// An export reads the archive for what has left the database, and then the database. One cursor serves both.
import { and, gt, gte, lt, sql } from 'drizzle-orm';
import type { ExportQuery } from '../../schema/export.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { SEARCHED_FIELDS } from '../store/record-filters.ts';
import { exportRecords, MAX_PAGE_BYTES, toRecord } from '../store/records.ts';
import { archiveObjects, records } from '../store/tables.ts';
import { storedTeams } from '../store/team-sets.ts';
import { wordFinder } from '../store/text-search.ts';
import type { Bucket } from './bucket.ts';
import { IS_FINISHED, mayHold } from './record-index.ts';
import { type ArchivedRecord, getRecords } from './record-rows.ts';
import { erasedDevices, wasOutOfReach } from './rewrite.ts';
import { startOfArchive } from './state.ts';
import { RESTORE_OR_FORGET } from './status.ts';
import { reportMissing } from './sweep.ts';

type Query = Omit<ExportQuery, 'format'>;
type ExportPage = Awaited<ReturnType<typeof exportRecords>>;

/** The first object after the cursor that may hold a match which the database no longer has. */
function nextObject(scope: Scope, { cursor = 0, since, until, device }: Query) {
  const { firstSeq, lastSeq, firstAt, lastAt, lastArrival } = archiveObjects;
  const firstKept = sql`ifnull((select min(seq) from ${records}), ${Number.MAX_SAFE_INTEGER})`;
  const lastNeeded = sql`ifnull((select min(last_seq) from ${archiveObjects} where last_seq >= ${firstKept}), ${firstKept})`;
  return scope.db
    .select()
    .from(archiveObjects)
    .where(
      and(
        sql`${cursor + 1} < ${firstKept} and ${lastSeq} <= ${lastNeeded}`,
        gt(lastSeq, cursor),
        lt(firstSeq, firstKept),
        IS_FINISHED,
        gte(lastArrival, startOfArchive(scope)),
        since === undefined ? undefined : gte(lastAt, since),
        until === undefined ? undefined : lt(firstAt, until),
        device === undefined ? undefined : mayHold(device),
      ),
    )
    .orderBy(lastSeq)
    .limit(1)
    .get();
}

const asText = (value: unknown): string =>
  (typeof value === 'string' ? value : JSON.stringify(value ?? undefined)) ?? '';

/** The filters of worker/store/record-filters.ts, for records that are not in the database. */
function matcherOf(query: Query): (row: ArchivedRecord) => boolean {
  const { team, op, layer, suppressed, saved, q, since = -Infinity, until = Infinity } = query;
  const holdsWords = wordFinder(q ?? '');
  return (row) => {
    const at = Date.parse(row.ts);
    const differs = (['kind', 'device', 'rule', 'session'] as const).some(
      (name) => query[name] !== undefined && query[name] !== row[name],
    );
    if (differs || at < since || at >= until || (team !== undefined && !row.teams.includes(team))) return false;
    const body = JSON.parse(row.record);
    const texts = () => [...SEARCHED_FIELDS.map((name) => body[name]), `${row.hostname} ${row.os_user} ${row.owner}`];
    return (
      (op === undefined || (row.kind === 'reject' && row.rule === null && body.op === op)) &&
      (layer === undefined || (body.layer || 'fleet') === layer) &&
      (suppressed === undefined || String(body.suppressed === true) === suppressed) &&
      (saved === undefined || String(body.lifted?.by === 'undo') === saved) &&
      (q === undefined || holdsWords(texts().map(asText), [row.id, row.device, row.session ?? '']))
    );
  };
}

async function archivedPage(scope: Scope, bucket: Bucket, query: Query): Promise<ExportPage | undefined> {
  const object = await nextObject(scope, query);
  if (!object) return undefined;
  const erased = await erasedDevices(scope.db, wasOutOfReach(object));
  const rows = await getRecords(bucket, object.key);
  if (!rows) {
    // The job may just have deleted it.
    if ((await nextObject(scope, query))?.key !== object.key) return archivedPage(scope, bucket, query);
    await reportMissing(scope.db, object.key);
    throw new ApiFailure('state_conflict', `the archive lacks ${object.key}. ${RESTORE_OR_FORGET}`);
  }
  const [before, matches] = [startOfArchive(scope), matcherOf(query)];
  const found = rows.filter(
    (row) =>
      row.seq > (query.cursor ?? 0) && !erased.has(row.device) && Date.parse(row.received_at) >= before && matches(row),
  );
  let room = MAX_PAGE_BYTES;
  const page = found.slice(0, query.limit).filter(({ record }) => {
    room -= record.length;
    return room >= 0;
  });
  return {
    items: page.map(({ record, device, teams, received_at }) =>
      toRecord({ body: record, device, team: storedTeams(teams), receivedAt: Date.parse(received_at) }),
    ),
    cursor: (page.length < found.length && page.at(-1)?.seq) || object.lastSeq,
    more: true,
  };
}

export async function exportWithArchive(scope: Scope, query: Query): Promise<ExportPage> {
  const { db, bucket } = scope;
  if (!bucket) return exportRecords(db, query);
  const archived = await archivedPage(scope, bucket, query);
  if (archived) return archived;
  const page = await exportRecords(db, query);
  // Records may have left the database while it was being read.
  return (await archivedPage(scope, bucket, query)) ?? page;
}
