import { and, desc, eq, gt, inArray, lte, ne, sql } from 'drizzle-orm';
import { type LeadMail, leadNamed } from '../../schema/lead-mail.ts';
import { type AdminMail, type Audience, MAX_MAIL_IN_POLL } from '../../schema/mail.ts';
import type { Envelope } from '../../schema/signing.ts';
import { MAX_TEAMS, teamKey } from '../../schema/team.ts';
import { ApiFailure } from '../errors.ts';
import { type AuditContext, audited } from './audit.ts';
import { variantOf } from './cohorts.ts';
import type { Database } from './database.ts';
import type { CallingDevice } from './devices.ts';
import type { PollPart } from './poll.ts';
import { contentToServe } from './served-content.ts';
import { devices, mail } from './tables.ts';
import { holdsSeveral, isInTeam, teamsIn } from './team-sets.ts';

/** Unexpired messages of one lead to one team, so that no lead can push the others' mail out of a poll. */
const MAX_FROM_LEAD = 20;

/** A lead's message is stored under `KEY/ID`, so that it cannot take another sender's id. Empty for an admin's. */
const LEAD_KEY = sql<string>`substr(${mail.id}, 1, max(0, instr(${mail.id}, '/') - 1))`;

function audienceKey(audience: Audience): string {
  if (audience.kind === 'fleet') return 'fleet';
  return audience.kind === 'team' ? `team:${teamKey(audience.team)}` : `device:${audience.device}`;
}

/** False when the message is there already. */
export async function storeMail(
  by: AuditContext,
  message: Pick<AdminMail, 'id' | 'audience' | 'expires_at'>,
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

export async function storeLeadMail(by: AuditContext, message: LeadMail, envelope: Envelope): Promise<boolean> {
  const audience = { kind: 'team', team: message.team } as const;
  const id = `${message.lead_key}/${message.id}`;
  const others = and(eq(mail.audience, audienceKey(audience)), eq(LEAD_KEY, message.lead_key), ne(mail.id, id));
  const live = await by.db
    .select({ seq: mail.seq })
    .from(mail)
    .where(and(others, gt(mail.expiresAt, by.now)));
  if (live.length >= MAX_FROM_LEAD) {
    throw new ApiFailure('too_many', `this lead has ${MAX_FROM_LEAD} unexpired messages to the team already`);
  }
  return storeMail(by, { ...message, id, audience }, envelope);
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

const teamAudiences = ({ team }: CallingDevice): string[] => teamsIn(team).map((key) => `team:${key}`);

/** Leaves out the mail of keys that the device's policy has dropped, which the device would refuse. */
async function readLeadMail(db: Database, device: CallingDevice, now: number): Promise<Envelope[]> {
  if (!device.team) return [];
  const rows = await db
    .select()
    .from(mail)
    .where(and(inArray(mail.audience, teamAudiences(device)), gt(mail.expiresAt, now), ne(LEAD_KEY, '')))
    .orderBy(mail.seq);
  const release = rows.length > 0 && (await contentToServe(db, device));
  if (!release) return [];
  const policy = release[variantOf(device, device.cohort)] ?? release.stable;
  return rows
    .filter(({ payload }) => leadNamed([policy], JSON.parse(payload)) !== undefined)
    .slice(-MAX_MAIL_IN_POLL)
    .map(({ payload, signature }) => ({ type: 'lead_mail', payload, signature }));
}

/** A changed poll carries all of a device's unexpired mail, so the device keeps no cursor that could skip any. */
export const mailPart: PollPart = {
  stamp: () =>
    sql`select max(seq) from mail
        where audience in ('fleet', 'team:' || devices.team, 'device:' || devices.id, ${EACH_OF_SEVERAL_TEAMS})`,
  async read(db, device, now) {
    const audiences = ['fleet', `device:${device.id}`, ...teamAudiences(device)];
    const rows = await db
      .select()
      .from(mail)
      .where(and(inArray(mail.audience, audiences), gt(mail.expiresAt, now), eq(LEAD_KEY, '')))
      .orderBy(desc(mail.seq))
      .limit(MAX_MAIL_IN_POLL);
    const envelopes = rows.reverse().map(({ payload, signature }) => ({ type: 'mail', payload, signature }));
    const fromLeads = await readLeadMail(db, device, now);
    return { ...(envelopes.length > 0 && { mail: envelopes }), ...(fromLeads.length > 0 && { lead_mail: fromLeads }) };
  },
};

export async function hasAudience(db: Database, audience: Audience): Promise<boolean> {
  if (audience.kind === 'fleet') return true;
  const isIn =
    audience.kind === 'team' ? isInTeam(devices.team, teamKey(audience.team)) : eq(devices.id, audience.device);
  const query = db.select({ id: devices.id }).from(devices);
  return (await query.where(and(isIn, eq(devices.state, 'active'))).limit(1)).length > 0;
}
