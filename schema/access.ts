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

/** Answers GET /whoami: the holder of an API token. */
export const Operator = v.object({ id: Id, name: v.string(), role: Role });
export type Operator = v.InferOutput<typeof Operator>;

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
  ...Operator.entries,
  state: v.picklist(['active', 'expired', 'revoked']),
  created_at: Timestamp,
  created_by: v.string(),
  expires_at: v.nullable(Timestamp),
  last_used_at: v.nullable(Timestamp),
});
export type Token = v.InferOutput<typeof Token>;

export const NewToken = v.object({ ...Token.entries, token: v.string() });
export type NewToken = v.InferOutput<typeof NewToken>;

/** An item of GET /invites. */
export const InviteSummary = v.object({
  id: Id,
  team: v.nullable(v.string()),
  teams: AllTeams,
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
