import { and, desc, eq, gt, inArray, lte, sql } from 'drizzle-orm';
import { type AdminMail, type Audience, MAX_MAIL_IN_POLL } from '../../schema/mail.ts';
import type { Envelope } from '../../schema/signing.ts';
import { MAX_TEAMS, teamKey } from '../../schema/team.ts';
import { type AuditContext, audited } from './audit.ts';
import type { Database } from './database.ts';
import type { PollPart } from './poll.ts';
import { devices, mail } from './tables.ts';
import { holdsSeveral, isInTeam, teamsIn } from './team-sets.ts';

function audienceKey(audience: Audience): string {
  if (audience.kind === 'fleet') return 'fleet';
  return audience.kind === 'team' ? `team:${teamKey(audience.team)}` : `device:${audience.device}`;
}

/** False when the message is there already. */
export async function storeMail(
  by: AuditContext,
  message: AdminMail,
  { payload, signature }: Envelope,
): Promise<boolean> {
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

/** A plain list costs one look in the index for each team, where a subquery would read all of the team's mail. */
const EACH_OF_SEVERAL_TEAMS = sql.join(
  Array.from(
    { length: MAX_TEAMS },
    (_, index) =>
      sql`'team:' || (iif(${holdsSeveral(sql`devices.team`)}, devices.team, null) ->> ${sql.raw(String(index))})`,
  ),
  sql`, `,
);

/** A changed poll carries all of a device's unexpired mail, so the device keeps no cursor that could skip any. */
export const mailPart: PollPart = {
  stamp: () =>
    sql`select max(seq) from mail
        where audience in ('fleet', 'team:' || devices.team, 'device:' || devices.id, ${EACH_OF_SEVERAL_TEAMS})`,
  async read(db, { id, team }, now) {
    const audiences = ['fleet', `device:${id}`, ...teamsIn(team).map((key) => `team:${key}`)];
    const rows = await db
      .select()
      .from(mail)
      .where(and(inArray(mail.audience, audiences), gt(mail.expiresAt, now)))
      .orderBy(desc(mail.seq))
      .limit(MAX_MAIL_IN_POLL);
    const envelopes = rows.reverse().map(({ payload, signature }) => ({ type: 'mail', payload, signature }));
    return envelopes.length > 0 ? { mail: envelopes } : {};
  },
};

export async function hasAudience(db: Database, audience: Audience): Promise<boolean> {
  if (audience.kind === 'fleet') return true;
  const isIn =
    audience.kind === 'team' ? isInTeam(devices.team, teamKey(audience.team)) : eq(devices.id, audience.device);
  const query = db.select({ id: devices.id }).from(devices);
  return (await query.where(and(isIn, eq(devices.state, 'active'))).limit(1)).length > 0;
}
