// A developer's report that a refusal was wrong, and the admin's reply.

import * as v from 'valibot';
import { cursorLike, PageSize, queryOf } from './api.ts';
import { Id, Timestamp, text } from './common.ts';
import { Reason } from './exception.ts';
import { OwnerVerified } from './owner.ts';
import { MAX_NAME_LENGTH } from './record.ts';
import { AllTeams, TeamKey } from './team.ts';

export const REPORT_STATES = ['open', 'closed'] as const;
export const MAX_REPLIES_IN_POLL = 50;

/** An item of GET /reports. */
export const Report = v.object({
  id: Id,
  state: v.picklist(REPORT_STATES),
  device: v.object({
    id: Id,
    hostname: v.string(),
    owner: v.string(),
    owner_verified: OwnerVerified,
    team: v.nullable(v.string()),
    teams: AllTeams,
  }),
  /** The rule that refused, or the op where it had none. */
  rule: v.string(),
  /** Who answers for that rule, where the newest release names someone. */
  rule_owner: v.optional(v.string()),
  /** The id of the reject. The server does not have one from outside the fleet's scope. */
  reject: Id,
  evidence: v.string(),
  reason: v.nullable(v.string()),
  received_at: Timestamp,
  closed_at: v.nullable(Timestamp),
  closed_by: v.nullable(v.string()),
  reply: v.nullable(v.string()),
});
export type Report = v.InferOutput<typeof Report>;

export const ReportsQuery = queryOf({
  state: v.optional(Report.entries.state),
  team: v.optional(TeamKey),
  rule: v.optional(text(MAX_NAME_LENGTH)),
  limit: PageSize,
  cursor: v.optional(cursorLike(/^[\da-f]{32}$/)),
});
export type ReportsQuery = v.InferOutput<typeof ReportsQuery>;

/** POST /reports/:id/close. */
export const CloseReportRequest = v.object({ reply: v.optional(Reason) });

/** What a device learns of a report of its own that was closed. */
export const ReportReply = v.object({
  /** The id of the device's own record of the report. */
  record: Id,
  rule: text(MAX_NAME_LENGTH),
  closed_at: Timestamp,
  closed_by: text(MAX_NAME_LENGTH),
  reply: v.nullable(text(1000)),
});
export type ReportReply = v.InferOutput<typeof ReportReply>;
