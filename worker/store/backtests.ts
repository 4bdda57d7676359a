import { and, desc, eq, gt, inArray, lte, notExists, notInArray, type SQL, sql } from 'drizzle-orm';
import type { IdPageQuery } from '../../schema/access.ts';
import {
  type Backtest,
  type BacktestAnswer,
  type BacktestSummary,
  type Draft,
  MAX_ANSWERED_RULES,
  MAX_OPEN_BACKTESTS,
} from '../../schema/backtest.ts';
import { timestamp } from '../../schema/common.ts';
import type { Envelope } from '../../schema/signing.ts';
import { type AuditContext, auditEntry } from './audit.ts';
import { type Database, deleteUpTo, newestFirst, type Page, PREVIOUS_CHANGED, type Statement } from './database.ts';
import type { PollPart } from './poll.ts';
import { backtestAnswers, backtestRules, backtests, devices, drafts } from './tables.ts';

const DELETED_AT_ONCE = 500;

function toSummary(row: typeof backtests.$inferSelect, now: number): BacktestSummary {
  return {
    id: row.id,
    state: row.expiresAt > now ? 'open' : 'closed',
    created_at: timestamp(row.createdAt),
    created_by: row.createdBy,
    expires_at: timestamp(row.expiresAt),
    devices: {
      asked: Math.max(row.asked, row.answered),
      answered: row.answered,
      affected: row.affected,
      too_old: row.tooOld,
    },
    calls: row.calls,
    newly_refused: row.newlyRefused,
    newly_passed: row.newlyPassed,
  };
}

/** Closes the open backtests whose drafts meet the condition. */
export function closeBacktests({ db, now }: AuditContext, which: SQL): Statement[] {
  const closing = db
    .select({ id: drafts.id })
    .from(drafts)
    .where(and(gt(drafts.expiresAt, now), which));
  return [
    db.update(backtests).set({ expiresAt: now }).where(inArray(backtests.id, closing)),
    db.delete(drafts).where(inArray(drafts.id, closing)),
  ];
}

/** Takes a verified draft. False when it is there already. */
export async function startBacktest(
  by: AuditContext,
  draft: Draft,
  { signature, payload }: Envelope,
): Promise<boolean> {
  const { db, now, caller } = by;
  const { id } = draft;
  const expiresAt = Date.parse(draft.expires_at);
  const asked = sql`(select count(*) from ${devices} where state = 'active')`;
  const surplus = sql`(select id from ${drafts} where expires_at > ${now} order by seq desc limit -1 offset ${sql.raw(String(MAX_OPEN_BACKTESTS))})`;
  const [started] = await db.batch([
    db
      .insert(backtests)
      .values({ id, createdAt: now, createdBy: caller.name, expiresAt, asked })
      .onConflictDoNothing()
      .returning({ id: backtests.id }),
    auditEntry(by, { action: 'backtest.start', target: id }),
    db.insert(drafts).select(sql`select null, ${id}, ${expiresAt}, ${signature}, ${payload} where ${PREVIOUS_CHANGED}`),
    ...closeBacktests(by, inArray(drafts.id, surplus)),
  ]);
  return started.length > 0;
}

export async function findBacktest(db: Database, id: string, now: number): Promise<Backtest | undefined> {
  const { rule, newlyRefused, newlyPassed } = backtestRules;
  const [[row], rules] = await db.batch([
    db.select().from(backtests).where(eq(backtests.id, id)),
    db
      .select({ rule, newly_refused: newlyRefused, newly_passed: newlyPassed, devices: backtestRules.devices })
      .from(backtestRules)
      .where(eq(backtestRules.backtest, id))
      .orderBy(desc(sql`${newlyRefused} + ${newlyPassed}`), rule)
      .limit(MAX_ANSWERED_RULES),
  ]);
  return row && { ...toSummary(row, now), rules };
}

export const listBacktests = (db: Database, query: IdPageQuery, now: number): Promise<Page<BacktestSummary>> =>
  newestFirst(db.select().from(backtests), backtests.id, query, (row) => toSummary(row, now));

const isOpen = (id: string, now: number) => and(eq(drafts.id, id), gt(drafts.expiresAt, now));

export async function findOpenDraft(db: Database, id: string, now: number): Promise<Envelope | undefined> {
  const row = await db.select().from(drafts).where(isOpen(id, now)).get();
  return row && { type: 'draft', payload: row.payload, signature: row.signature };
}

/** Adds the answer to the totals, unless the backtest is closed or the device has answered before. */
export async function addAnswer(
  db: Database,
  id: string,
  device: string,
  answer: BacktestAnswer,
  now: number,
): Promise<void> {
  const rules = answer.rules.map((one) => [one.rule.toWellFormed(), one.newly_refused, one.newly_passed]);
  await db.batch([
    db
      .insert(backtestAnswers)
      .select(sql`select id, ${device} from ${drafts} where ${isOpen(id, now)}`)
      .onConflictDoNothing(),
    db
      .update(backtests)
      .set({
        // A device that joined after the start is asked too, and counts as asked once it has answered.
        asked: sql`asked + (select count(*) from ${devices} where devices.id = ${device} and enrolled_at > backtests.created_at)`,
        answered: sql`answered + 1`,
        affected: sql`affected + ${Number(answer.newly_refused > 0)}`,
        tooOld: sql`too_old + ${Number(answer.too_old)}`,
        calls: sql`calls + ${answer.calls}`,
        newlyRefused: sql`newly_refused + ${answer.newly_refused}`,
        newlyPassed: sql`newly_passed + ${answer.newly_passed}`,
      })
      .where(and(eq(backtests.id, id), PREVIOUS_CHANGED)),
    db
      .insert(backtestRules)
      .select(
        sql`select ${id}, value ->> 0, sum(value ->> 1), sum(value ->> 2), 1
            from json_each(${JSON.stringify(rules)}) where ${PREVIOUS_CHANGED} group by 2`,
      )
      .onConflictDoUpdate({
        target: [backtestRules.backtest, backtestRules.rule],
        set: {
          newlyRefused: sql`newly_refused + excluded.newly_refused`,
          newlyPassed: sql`newly_passed + excluded.newly_passed`,
          devices: sql`devices + 1`,
        },
      }),
  ]);
}

export const openBacktests: PollPart = {
  // The plus keeps the planner from walking the table backwards for the maximum.
  stamp: (now) => sql`select max(+seq) from drafts where expires_at > ${now}`,
  async read(db, device, now) {
    const answer = db
      .select({ one: sql`1` })
      .from(backtestAnswers)
      .where(and(eq(backtestAnswers.backtest, drafts.id), eq(backtestAnswers.device, device.id)));
    const rows = await db
      .select({ id: drafts.id })
      .from(drafts)
      .where(and(gt(drafts.expiresAt, now), notExists(answer)));
    return rows.length > 0 ? { backtests: rows.map(({ id }) => id) } : {};
  },
};

/** Deletes the drafts of closed backtests, and some of the notes of who answered them. Their totals stay. */
export function sweepBacktests(db: Database, now: number): [Statement, Statement] {
  // One backtest at a time, found without reading the answers to those that are open.
  const oldest = sql`(select min(backtest) from ${backtestAnswers})`;
  const closed = sql`(select ${oldest} where ${notInArray(oldest, db.select({ id: drafts.id }).from(drafts))})`;

  return [
    db.delete(drafts).where(lte(drafts.expiresAt, now)),
    deleteUpTo(db, backtestAnswers, eq(backtestAnswers.backtest, closed), DELETED_AT_ONCE),
  ];
}
