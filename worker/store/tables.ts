// Times are milliseconds since 1970. After a change here, run `drizzle-kit generate --name WHAT`.
import { sql } from 'drizzle-orm';
import { check, index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from 'drizzle-orm/sqlite-core';
import type { Health } from '../../schema/api.ts';

export const fleet = sqliteTable(
  'fleet',
  {
    singleton: integer('singleton').primaryKey(),
    id: text('id').notNull(),
    publicKey: text('public_key').notNull(),
    createdAt: integer('created_at').notNull(),
  },
  () => [check('one_fleet', sql`singleton = 1`)],
);

export const releases = sqliteTable('releases', {
  serial: integer('serial').primaryKey(),
  level: integer('level').notNull(),
  publishedAt: integer('published_at').notNull(),
  signature: text('signature').notNull(),
  payload: text('payload').notNull(),
});

export const invites = sqliteTable('invites', {
  id: text('id').primaryKey(),
  tokenHash: text('token_hash').notNull().unique(),
  team: text('team'),
  uses: integer('uses').notNull(),
  used: integer('used').notNull().default(0),
  createdAt: integer('created_at').notNull(),
  expiresAt: integer('expires_at').notNull(),
});
export type InviteRow = typeof invites.$inferSelect;

/** Nothing that changes is indexed, so that an update writes one row. */
export const devices = sqliteTable('devices', {
  id: text('id').primaryKey(),
  tokenHash: text('token_hash').notNull().unique(),
  invite: text('invite').notNull(),
  hostname: text('hostname').notNull(),
  user: text('user').notNull(),
  owner: text('owner'),
  team: text('team'),
  state: text('state', { enum: ['active', 'left', 'revoked'] }).notNull(),
  enrolledAt: integer('enrolled_at').notNull(),
  lastSeenAt: integer('last_seen_at').notNull(),
  health: text('health', { mode: 'json' }).$type<Health>(),
});
export type DeviceRow = typeof devices.$inferSelect;

/**
 * D1 bills a written row for each index that a record enters. So a filter's index leaves out the records that lack
 * its field, and time has no index of its own: a list without a filter merges the kinds.
 */
export const records = sqliteTable(
  'records',
  {
    /** Arrival order. Never reused, so a cursor stays true when records are deleted. */
    seq: integer('seq').primaryKey({ autoIncrement: true }),
    device: text('device').notNull(),
    /** The device's team when the record arrived. */
    team: text('team'),
    receivedAt: integer('received_at').notNull(),
    id: text('id').notNull(),
    kind: text('kind').notNull(),
    /** The time that the record is filed under: its `ts`, unless the device's clock was far ahead. */
    at: integer('at').notNull(),
    rule: text('rule'),
    session: text('session'),
    /** The whole record as JSON. */
    body: text('body').notNull(),
  },
  (table) => [
    uniqueIndex('records_identity').on(table.device, table.id),
    index('records_by_kind').on(table.kind, table.at),
    index('records_by_device').on(table.device, table.at),
    index('records_by_team').on(table.team, table.at).where(sql`team is not null`),
    index('records_by_rule').on(table.rule, table.at).where(sql`rule is not null`),
    index('records_by_session').on(table.session, table.at).where(sql`session is not null`),
  ],
);

// Roll-ups. Their keys hold '' for no team or rule, since NULLs never conflict. Their counters are REAL, which is
// exact up to 2^53 and cannot overflow whatever a device claims.

export const hourlyActivity = sqliteTable(
  'hourly_activity',
  {
    hour: integer('hour').notNull(),
    team: text('team').notNull(),
    records: real('records').notNull(),
    allowed: real('allowed').notNull(),
    refused: real('refused').notNull(),
    errors: real('errors').notNull(),
    enforced: real('enforced').notNull(),
    suppressed: real('suppressed').notNull(),
  },
  (table) => [primaryKey({ columns: [table.hour, table.team] })],
);

export const hourlyRules = sqliteTable(
  'hourly_rules',
  {
    hour: integer('hour').notNull(),
    team: text('team').notNull(),
    op: text('op').notNull(),
    rule: text('rule').notNull(),
    enforced: real('enforced').notNull(),
    suppressed: real('suppressed').notNull(),
  },
  (table) => [primaryKey({ columns: [table.hour, table.team, table.op, table.rule] })],
);
