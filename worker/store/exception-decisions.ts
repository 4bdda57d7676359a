// Asking for an exception, and what an approver does about it.

import { and, eq, not, type SQL, sql } from 'drizzle-orm';
import type { Principal } from '../../schema/access.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { durationText } from '../../schema/common.ts';
import {
  canBeEnded,
  type DecisionRequest,
  describeExtent,
  type Exception,
  type ExceptionNotice,
  type ExceptionRequest,
  type GrantRequest,
  longestException,
  type Target,
} from '../../schema/exception.ts';
import { describeOwner } from '../../schema/owner.ts';
import { rulesOfTeams } from '../../schema/team.ts';
import { DAY_MS } from '../../schema/time.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import { type AuditContext, audited } from './audit.ts';
import { variantOf } from './cohorts.ts';
import type { Database } from './database.ts';
import type { CallingDevice } from './devices.ts';
import { raiseEvent } from './events.ts';
import { findException, isCurrentFor, isInState, toNotice } from './exceptions.ts';
import { isOwnDevice } from './own-devices.ts';
import { ownershipOf } from './ownership.ts';
import { contentOf, findRelease } from './releases.ts';
import { type ExceptionRow, exceptions } from './tables.ts';
import { teamsIn } from './team-sets.ts';

const REQUEST_LIFE_MS = 7 * DAY_MS;
/** Requests, grants and recent refusals together, so that a device can flood neither the queue nor its own polls. */
const MAX_FOR_DEVICE = 20;

async function maxSecondsFor(db: Database, device: CallingDevice, rule: string): Promise<number> {
  const stored = await findRelease(db, device.currentSerial);
  if (!stored) return 0;
  const release = contentOf(stored);
  const policy = release[variantOf(device, device.cohort)] ?? release.stable;
  return longestException(rulesOfTeams(policy, teamsIn(device.team)), rule) / 1000;
}

function requireWithin(maxSeconds: number, seconds: number, rule: string): void {
  if (seconds <= maxSeconds) return;
  throw new ApiFailure('beyond_policy', `the policy lifts ${rule} for at most ${durationText(1000 * maxSeconds)}`);
}

/** While a request for the same rule and targets is pending, that one is given back and `created` is false. */
export async function requestException(
  { db, now, caller: device }: { db: Database; now: number; caller: CallingDevice },
  { rule, reason, seconds: asked, only }: ExceptionRequest & { only?: Target[] },
): Promise<{ notice: ExceptionNotice; created: boolean }> {
  const maxSeconds = await maxSecondsFor(db, device, rule);
  if (maxSeconds === 0) {
    throw new ApiFailure('beyond_policy', `this device's policy has no rule ${rule} that allows exceptions`);
  }
  const seconds = asked ?? maxSeconds;
  requireWithin(maxSeconds, seconds, rule);

  const id = timePrefixedId(now);
  const current = isCurrentFor(device.id, now);
  const targets = only ? JSON.stringify(only) : null;
  const isSame = and(eq(exceptions.rule, rule), sql`${exceptions.only} is ${targets}`);
  const pending = and(current, sql`+${exceptions.state} = 'pending'`, isSame);
  const who = `${describeOwner(ownershipOf(device))} on ${device.hostname}`;
  const [, , [row]] = await db.batch([
    db.insert(exceptions).select(
      sql`select ${id}, ${device.id}, ${rule}, ${reason.toWellFormed()}, 'pending', ${now}, ${seconds}, ${maxSeconds},
                 ${now + REQUEST_LIFE_MS}, null, null, null, ${targets}
          where not exists (select 1 from ${exceptions} where ${pending})
            and (select count(*) from ${exceptions} where ${current}) < ${MAX_FOR_DEVICE}`,
    ),
    raiseEvent(
      { db, now },
      {
        type: 'exception.requested',
        text: `${who} asks to lift ${rule} for ${durationText(1000 * seconds)} (exception ${id}), ${describeExtent(only)}. Reason: ${reason}`,
        data: { id, device: device.id, rule, seconds, reason, only },
      },
    ),
    db.select().from(exceptions).where(pending),
  ]);
  if (!row) throw new ApiFailure('too_many', `this device has ${MAX_FOR_DEVICE} open or recent exceptions already`);
  return { notice: toNotice(row), created: row.id === id };
}

export async function requireException(db: Database, id: string, now: number): Promise<Exception> {
  return (await findException(db, id, now)) ?? noSuch(`exception ${id}`);
}

/** Of two approvers who decide at once, one gets `state_conflict`. */
async function decide(
  by: AuditContext,
  { id, rule, device, only }: Exception,
  { verb, from, seconds, when }: { verb: string; from: Exception['state']; seconds?: number; when?: SQL },
  values: Partial<ExceptionRow>,
): Promise<Exception> {
  const { db, now, caller } = by;
  const update = db
    .update(exceptions)
    .set({ ...values, decidedAt: now, decidedBy: caller.name })
    .where(and(eq(exceptions.id, id), isInState(from, now), when))
    .returning({ id: exceptions.id });
  const detail = { rule, device: device.id, seconds, note: values.note, targets: only?.length };
  const changed = await audited(by, update, { action: `exception.${verb}`, target: id, detail });
  const after = await requireException(db, id, now);
  if (changed.length === 0) throw new ApiFailure('state_conflict', `exception ${id} is ${after.state}, not ${from}`);
  return after;
}

/** Grants a request. The granted time starts now. */
export async function grantException(
  by: AuditContext & { caller: Principal },
  id: string,
  { seconds: given, note }: GrantRequest,
): Promise<Exception> {
  const asked = await requireException(by.db, id, by.now);
  const isOwn = await isOwnDevice(by.db, by.caller, asked.device.id);
  if (
    await by.db
      .select({ id: exceptions.id })
      .from(exceptions)
      .where(and(eq(exceptions.id, id), isOwn))
      .get()
  ) {
    throw new ApiFailure(
      'forbidden',
      `nobody grants their own exception, and this device's owner is you or made your token; ask another approver`,
    );
  }
  const seconds = given ?? asked.requested_seconds;
  requireWithin(asked.max_seconds, seconds, asked.rule);
  const values = { state: 'granted', expiresAt: by.now + 1000 * seconds, note } as const;
  // The update asks again, since the owner could be verified in between.
  return decide(by, asked, { verb: 'grant', from: 'pending', seconds, when: not(isOwn) }, values);
}

export async function refuseException(by: AuditContext, id: string, { note }: DecisionRequest): Promise<Exception> {
  const values = { state: 'refused', expiresAt: by.now + DAY_MS, note } as const;
  return decide(by, await requireException(by.db, id, by.now), { verb: 'refuse', from: 'pending' }, values);
}

/** Ends a grant early. The device learns of it at its next poll. Without a note, the grant's stays. */
export async function revokeException(by: AuditContext, id: string, { note }: DecisionRequest): Promise<Exception> {
  const values = { state: 'revoked', expiresAt: by.now + DAY_MS, note } as const;
  const granted = await requireException(by.db, id, by.now);
  if (granted.state === 'granted' && !canBeEnded(granted)) {
    const why = granted.device.state === 'left' ? 'has left the fleet' : 'is revoked';
    const message = `the device ${why} and no longer polls, so nothing can end its grant before ${granted.expires_at}`;
    throw new ApiFailure('state_conflict', message);
  }
  return decide(by, granted, { verb: 'revoke', from: 'granted' }, values);
}
