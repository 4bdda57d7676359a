// Who may use the admin API, and the log of what they did.

import * as v from 'valibot';
import { cursorLike, Instant, inTimeOrder, PageSize, queryOf } from './api.ts';
import { Count, Id, Timestamp, text } from './common.ts';
import { AllTeams } from './team.ts';

/** Roles from least to most powerful. Each includes the rights of those before it. */
export const ROLES = ['viewer', 'approver', 'admin'] as const;
export const Role = v.picklist(ROLES, `Expected one of ${ROLES.join(', ')}`);
export type Role = v.InferOutput<typeof Role>;

export const hasRole = (held: Role, needed: Role): boolean => ROLES.indexOf(held) >= ROLES.indexOf(needed);

/** Someone for whom the identity provider vouches. The issuer and the subject identify them, since an address can change. */
export const Person = v.object({
  issuer: v.string(),
  subject: v.string(),
  /** Verified, and in lower case. */
  email: v.string(),
  groups: v.array(v.string()),
});
export type Person = v.InferOutput<typeof Person>;

const Holder = v.object({ id: Id, name: v.string(), role: Role });

/** Whoever calls the admin API or opens the dashboard: a person, an API token or the server's secret. Answers GET /whoami. */
export const Principal = v.object({
  ...Holder.entries,
  /** Who signed in. For an API token, it is the person who made it, if a person did. */
  person: v.optional(Person),
  /** The sign-in with which this access ends. */
  sign_in: v.optional(v.object({ id: Id, expires_at: Timestamp })),
});
export type Principal = v.InferOutput<typeof Principal>;

export const TokenName = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^[^\p{C}\p{Zl}\p{Zp}]{1,100}$/u, "A token's name is 1 to 100 printable characters"),
);

/** POST /tokens. Without `expires_in_seconds`, the token lasts until it is revoked. */
export const TokenRequest = v.object({
  name: TokenName,
  role: Role,
  expires_in_seconds: v.optional(v.pipe(Count, v.minValue(1), v.maxValue(10 * 366 * 86_400))),
});
export type TokenRequest = v.InferOutput<typeof TokenRequest>;

/** An item of GET /tokens. */
export const Token = v.object({
  ...Holder.entries,
  state: v.picklist(['active', 'expired', 'revoked']),
  created_at: Timestamp,
  created_by: v.string(),
  expires_at: v.nullable(Timestamp),
  last_used_at: v.nullable(Timestamp),
  /** A person made it, and no other admin has kept it. */
  ends_with_sign_in: v.optional(v.boolean(), false),
});
export type Token = v.InferOutput<typeof Token>;

export const NewToken = v.object({ ...Token.entries, token: v.string() });
export type NewToken = v.InferOutput<typeof NewToken>;

/** An item of GET /invites. */
export const InviteSummary = v.object({
  id: Id,
  team: v.nullable(v.string()),
  teams: AllTeams,
  sign_in: v.optional(v.boolean(), false),
  /** The address of the person who made it, unless it outlasts their sign-in. */
  ends_with_sign_in_of: v.optional(v.string()),
  uses: Count,
  used: Count,
  state: v.picklist(['active', 'used_up', 'expired', 'revoked']),
  created_at: Timestamp,
  expires_at: Timestamp,
});
export type InviteSummary = v.InferOutput<typeof InviteSummary>;

/** An item of GET /audit. */
export const AuditEntry = v.object({
  seq: Count,
  at: Timestamp,
  actor: v.object({ id: Id, name: v.string() }),
  action: v.string(),
  target: v.nullable(v.string()),
  detail: v.record(v.string(), v.unknown()),
});
export type AuditEntry = v.InferOutput<typeof AuditEntry>;

/** For lists that are paged by id. */
export const IdPageQuery = queryOf({ limit: PageSize, cursor: v.optional(cursorLike(/^[\da-f]{32}$/)) });
export type IdPageQuery = v.InferOutput<typeof IdPageQuery>;

export const AuditQuery = v.pipe(
  queryOf({
    actor: v.optional(text(100)),
    action: v.optional(text(100)),
    target: v.optional(text(255)),
    since: v.optional(Instant),
    until: v.optional(Instant),
    limit: PageSize,
    cursor: v.optional(v.pipe(cursorLike(/^\d{1,15}$/), v.transform(Number))),
  }),
  inTimeOrder(),
);
export type AuditQuery = v.InferOutput<typeof AuditQuery>;
