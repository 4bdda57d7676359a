// Shared findings as admins see them: listing, taking down, and promoting into a pack.
import * as v from 'valibot';
import { cursorLike, PageSize, queryOf, RECORD_FILTERS } from './api.ts';
import { Count, Id, Timestamp, text } from './common.ts';
import { Reason } from './exception.ts';
import type { KnowledgePack } from './ops/coordination.ts';
import { MAX_NAME_LENGTH } from './record.ts';
import { FindingContent, FindingId, visibleText } from './sharing.ts';
import { AllTeams } from './team.ts';

/** `strength` has decayed until now, and `uses` counts the sessions and searches that were shown it. */
export const FleetFinding = v.object({
  id: FindingId,
  repo: v.string(),
  /** The author's teams when it was written. */
  team: v.nullable(v.string()),
  teams: AllTeams,
  device: Id,
  ...FindingContent.entries,
  strength: v.number(),
  confirmations: Count,
  confirmed_at: Timestamp,
  uses: Count,
  last_used_at: v.nullable(Timestamp),
});
export type FleetFinding = v.InferOutput<typeof FleetFinding>;

export const FindingParams = v.object({ id: FindingId });

export const FINDING_ORDERS = ['strength', 'uses', 'newest'] as const;

/** A rank changes with time, so the cursor is a place in the list. */
export const FindingCursor = v.pipe(cursorLike(/^\d{1,9}$/), v.transform(Number));

/** GET /findings. */
export const FindingsQuery = queryOf({
  repo: v.optional(v.pipe(text(MAX_NAME_LENGTH), v.trim(), v.toLowerCase())),
  team: RECORD_FILTERS.team,
  device: RECORD_FILTERS.device,
  used: v.optional(v.picklist(['true', 'false'], 'Expected true or false')),
  q: RECORD_FILTERS.q,
  order: v.optional(v.picklist(FINDING_ORDERS), 'strength'),
  limit: PageSize,
  cursor: v.optional(FindingCursor),
});
export type FindingsQuery = v.InferOutput<typeof FindingsQuery>;

/** POST /findings/:id/take-down. The note goes in the audit log. */
export const TakeDownRequest = v.object({ note: v.optional(Reason) });

/** `copies` counts the findings that went: this one, and those of the repository with the same text. */
export const TakenDown = v.object({ id: FindingId, repo: v.string(), copies: Count });
export type TakenDown = v.InferOutput<typeof TakenDown>;

export interface Promotion {
  name?: string | undefined;
  /** With commas between them. */
  keywords?: string | undefined;
  paths?: string[] | undefined;
  everywhere?: boolean | undefined;
}

/** The pack that a finding becomes, not yet checked. What an admin could not see is left out, since it will be signed. */
export function packFrom(
  { id, repo, text }: FleetFinding,
  { name, paths, everywhere, ...typed }: Promotion,
): KnowledgePack {
  const keywords = typed.keywords?.split(',').flatMap((keyword) => keyword.trim() || []);
  return {
    name: name ?? `finding-${id}`,
    ...(!everywhere && { repos: [visibleText(repo)] }),
    ...(keywords?.length && { keywords }),
    ...(paths?.length && { paths }),
    text: visibleText(text),
  };
}
