import { and, eq, gt, inArray, lte, sql } from 'drizzle-orm';
import type { AdminMail, Audience } from '../../schema/mail.ts';
import type { Envelope } from '../../schema/signing.ts';
import { type Acting, audited } from './audit.ts';
import type { Database } from './database.ts';
import { type DeviceRow, devices, mail } from './tables.ts';

const PAGE_SIZE = 100;

function audienceKey(audience: Audience): string {
  if (audience.kind === 'fleet') return 'fleet';
  return audience.kind === 'team' ? `team:${audience.team}` : `device:${audience.device}`;
}

/** A column for the query that finds a calling device, so that a poll learns of mail at no query of its own. */
export const newestMail = sql<number | null>`(select max(seq) from mail
  where audience in ('fleet', 'team:' || devices.team, 'device:' || devices.id))`;

/** False when the message is there already. */
export async function storeMail(by: Acting, message: AdminMail, { payload, signature }: Envelope): Promise<boolean> {
  const audience = audienceKey(message.audience);
  const insert = by.db
    .insert(mail)
    .values({ id: message.id, audience, expiresAt: Date.parse(message.expires_at), payload, signature })
    .onConflictDoNothing()
    .returning({ seq: mail.seq });
  const stored = await audited(by, insert, { action: 'mail.send', target: message.id, detail: { audience } });
  await by.db.delete(mail).where(lte(mail.expiresAt, by.now));
  return stored.length > 0;
}

/** `through` is set when more may follow. */
export async function mailFor(
  db: Database,
  { id, team }: Pick<DeviceRow, 'id' | 'team'>,
  after: number,
  now: number,
): Promise<{ items: Envelope[]; through: number | undefined }> {
  const audiences = ['fleet', `device:${id}`, ...(team === null ? [] : [`team:${team}`])];
  const rows = await db
    .select()
    .from(mail)
    .where(and(inArray(mail.audience, audiences), gt(mail.seq, after), gt(mail.expiresAt, now)))
    .orderBy(mail.seq)
    .limit(PAGE_SIZE);
  const items = rows.map(({ payload, signature }) => ({ type: 'mail', payload, signature }));
  return { items, through: rows[PAGE_SIZE - 1]?.seq };
}

export async function hasAudience(db: Database, audience: Audience): Promise<boolean> {
  if (audience.kind === 'fleet') return true;
  const isIn = audience.kind === 'team' ? eq(devices.team, audience.team) : eq(devices.id, audience.device);
  const query = db.select({ id: devices.id }).from(devices);
  return (await query.where(and(isIn, eq(devices.state, 'active'))).limit(1)).length > 0;
}
