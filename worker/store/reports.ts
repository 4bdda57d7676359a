// The queue of reports of wrong refusals, and the replies that go back to devices.

import { and, count, desc, eq, gt, type SQL, sql } from 'drizzle-orm';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { describeOwner } from '../../schema/owner.ts';
import { MAX_REPLIES_IN_POLL, type Report, type ReportsQuery } from '../../schema/report.ts';
import { rulesOfTeams, teamsOf } from '../../schema/team.ts';
import { DAY_MS } from '../../schema/time.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import type { CheckedRecord } from '../intake.ts';
import { type AuditContext, audited } from './audit.ts';
import { type Database, eqIfGiven, newestFirst, type Page, type Statement } from './database.ts';
import { OWNER_COLUMNS, ownershipOf } from './ownership.ts';
import type { PollPart } from './poll.ts';
import { contentOf, currentSerial, findRelease } from './releases.ts';
import { type DeviceRow, devices, events, reports } from './tables.ts';
import { inTeamIfGiven, membershipIn } from './team-sets.ts';

/** One device can flood neither the queue nor the webhook. Its further reports are still kept as records. */
const MAX_OPEN_FOR_DEVICE = 50;
/** Long enough for a laptop that was shut over a holiday. */
const REPLY_LIFE_MS = 30 * DAY_MS;

/** Goes in the batch that stores the records. A report that is sent again is neither queued nor announced again. */
export function queueReports(db: Database, device: DeviceRow, incoming: CheckedRecord[], now: number): Statement[] {
  const who = `${describeOwner(ownershipOf(device))} on ${device.hostname}`;
  const rows = incoming.flatMap(({ id: record, body }) => {
    if (body?.kind !== 'report') return [];
    const id = timePrefixedId(now);
    const rule = (body.rule ?? body.op).toWellFormed();
    const reason = body.reason?.toWellFormed() || null;
    const text = `${who} reports a wrong refusal by ${rule} (report ${id})${reason ? `: ${reason}` : '.'}`;
    const data = { id, device: device.id, rule, reason };
    return [{ ...data, record, reject: body.reject, evidence: body.evidence.toWellFormed(), text, data }];
  });
  if (rows.length === 0) return [];

  const given = sql`json_each(${JSON.stringify(rows.slice(-MAX_OPEN_FOR_DEVICE))})`;
  const room = sql`max(0, ${MAX_OPEN_FOR_DEVICE} -
    (select count(*) from ${reports} where device = ${device.id} and closed_at is null))`;
  return [
    db.insert(reports).select(
      sql`select value ->> 'id', ${device.id}, value ->> 'record', value ->> 'rule', value ->> 'reject',
                 value ->> 'evidence', value ->> 'reason', ${now}, null, null, null
          from ${given}
          where not exists (select 1 from ${reports} where device = ${device.id} and record = value ->> 'record')
          limit cast(${room} as integer)`,
    ),
    db.insert(events).select(
      sql`select null, ${now}, 'report.received', value ->> 'text', value -> 'data' from ${given}
          where exists (select 1 from ${reports} where ${reports.id} = value ->> 'id')`,
    ),
  ];
}

const isInState = (state: Report['state']): SQL =>
  state === 'open' ? sql`${reports.closedAt} is null` : sql`${reports.closedAt} is not null`;

const withDevice = (db: Database) =>
  db
    .select({ row: reports, hostname: devices.hostname, ...OWNER_COLUMNS, team: devices.team })
    .from(reports)
    .innerJoin(devices, eq(devices.id, reports.device));

function toReport({ row, hostname, team, ...owned }: Awaited<ReturnType<typeof withDevice>>[number]): Report {
  const { id, rule, reject, evidence, reason, reply, closedAt } = row;
  return {
    id,
    state: closedAt === null ? 'open' : 'closed',
    device: { id: row.device, hostname, ...ownershipOf(owned), ...membershipIn(team) },
    ...{ rule, reject, evidence, reason, reply },
    received_at: timestamp(row.receivedAt),
    closed_at: closedAt === null ? null : timestamp(closedAt),
    closed_by: row.closedBy,
  };
}

/** Adds to each report the owner that the newest release gives its rule. */
async function withRuleOwners(db: Database, items: Report[]): Promise<Report[]> {
  const stored = items.length > 0 ? await findRelease(db, currentSerial) : undefined;
  if (!stored) return items;
  const { stable, candidate = stable } = contentOf(stored);
  return items.map((report) => {
    const rules = [stable, candidate].flatMap((policy) => rulesOfTeams(policy, teamsOf(report.device)));
    const owner = rules.findLast(({ id, owner }) => id === report.rule && owner)?.owner;
    return owner ? { ...report, rule_owner: owner } : report;
  });
}

export async function listReports(db: Database, query: ReportsQuery): Promise<Page<Report>> {
  const { state, team, rule } = query;
  const filter = and(state && isInState(state), inTeamIfGiven(devices.team, team), eqIfGiven(reports.rule, rule));
  const page = await newestFirst(withDevice(db), reports.id, query, toReport, filter);
  return { ...page, items: await withRuleOwners(db, page.items) };
}

export async function countOpenReports(db: Database, team: string | undefined): Promise<number> {
  const open = await db
    .select({ size: count() })
    .from(reports)
    .innerJoin(devices, eq(devices.id, reports.device))
    .where(and(isInState('open'), inTeamIfGiven(devices.team, team)))
    .get();
  return open?.size ?? 0;
}

/** Of two people who answer at once, one gets `state_conflict`, so the device hears one reply. */
export async function closeReport(by: AuditContext, id: string, reply: string | undefined): Promise<Report> {
  const { db, now, caller } = by;
  const found = (await withDevice(db).where(eq(reports.id, id)).get()) ?? noSuch(`report ${id}`);
  const close = db
    .update(reports)
    .set({ closedAt: now, closedBy: caller.name, reply: reply?.toWellFormed() })
    .where(and(eq(reports.id, id), isInState('open')))
    .returning();
  const detail = { rule: found.row.rule, device: found.row.device, reply };
  const [row] = await audited(by, close, { action: 'report.close', target: id, detail });
  if (!row) throw new ApiFailure('state_conflict', `report ${id} is closed already`);
  return toReport({ ...found, row });
}

export const ownReplies: PollPart = {
  stamp: (now) =>
    sql`select count(*) || '/' || max(own.closed_at) from reports own
        where own.device = devices.id and own.closed_at > ${now} - ${REPLY_LIFE_MS}`,
  async read(db, device, now) {
    const rows = await db
      .select()
      .from(reports)
      .where(and(eq(reports.device, device.id), gt(reports.closedAt, now - REPLY_LIFE_MS)))
      .orderBy(desc(reports.closedAt))
      .limit(MAX_REPLIES_IN_POLL);
    const replies = rows.reverse().map(({ record, rule, reply, closedAt, closedBy }) => ({
      ...{ record, rule, reply },
      closed_at: timestamp(closedAt ?? now),
      closed_by: closedBy ?? '',
    }));
    return { replies };
  },
};
