import { and, eq, gte, lt, or, type SQL, sql } from 'drizzle-orm';
import type { BatchItem, BatchResponse } from 'drizzle-orm/batch';
import type { AuditEntry, AuditQuery, Principal } from '../../schema/access.ts';
import { timestamp } from '../../schema/common.ts';
import { type Database, eqIfGiven, newestFirst, type Page, PREVIOUS_CHANGED, type Statement } from './database.ts';
import { auditLog } from './tables.ts';

/** The actor, database and time of an audited action. A route handler's argument fits this type. */
export interface AuditContext {
  db: Database;
  now: number;
  caller: Pick<Principal, 'id' | 'name' | 'person' | 'sign_in'>;
}

/** The actor of what the server does by itself. */
export const SERVER_ACTOR = { id: 'server', name: 'holdgate' };

/** The name under which the server's own secret acts. */
export const ROOT_NAME = 'HOLDGATE_ADMIN_TOKEN';

export interface Action {
  /** A noun and a verb, such as `device.revoke`. */
  action: `${string}.${string}`;
  target?: string | number;
  /** Never a secret: every viewer can read it. */
  detail?: object;
}

/** Goes in the action's batch, right after it. By default it logs only if that statement changed a row. */
export function auditEntry(
  { db, now, caller }: AuditContext,
  { action, target, detail = {} }: Action,
  when: SQL = PREVIOUS_CHANGED,
): Statement {
  const named = target === undefined ? null : String(target);
  return db
    .insert(auditLog)
    .select(
      sql`select null, ${now}, ${caller.id}, ${caller.name}, ${action}, ${named}, ${JSON.stringify(detail)} where ${when}`,
    );
}

/** Runs the statement and, if it changed a row, logs it: both or neither. Gives the statement's result. */
export async function audited<Change extends BatchItem<'sqlite'>>(
  by: AuditContext,
  change: Change,
  action: Action,
): Promise<BatchResponse<[Change]>[0]> {
  const [result] = await by.db.batch([change, auditEntry(by, action)]);
  return result;
}

function toEntry({ seq, at, actorId, actorName, action, target, detail }: typeof auditLog.$inferSelect): AuditEntry {
  return { seq, at: timestamp(at), actor: { id: actorId, name: actorName }, action, target, detail };
}

export function listAudit(db: Database, query: AuditQuery): Promise<Page<AuditEntry>> {
  const { actor, since, until } = query;
  const filter = and(
    actor === undefined ? undefined : or(eq(auditLog.actorId, actor), eq(auditLog.actorName, actor)),
    eqIfGiven(auditLog.action, query.action),
    eqIfGiven(auditLog.target, query.target),
    since === undefined ? undefined : gte(auditLog.at, since),
    until === undefined ? undefined : lt(auditLog.at, until),
  );
  return newestFirst(db.select().from(auditLog), auditLog.seq, query, toEntry, filter);
}
