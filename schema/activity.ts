// What a device sends of each tool call when the fleet's policy has `activity`. See docs/history.md.
import * as v from 'valibot';
import { Count, Id, Timestamp, text } from './common.ts';
import { MAX_NAME_LENGTH } from './record.ts';

export const ACTIVITY_PATH = '/device/activity';
export const ACTIVITY_FORMAT = 1;

export const MAX_ACTIVITY_ENTRIES = 500;
/** Of a request's body. */
export const MAX_ACTIVITY_BYTES = 256_000;
/** The most items in each list of one call's effects, and the most characters in an item. */
export const MAX_EFFECT_ITEMS = 100;
export const MAX_EFFECT_LENGTH = 300;
export const MAX_ENTRY_RULES = 5;

/**
 * A server without a bucket answers 501 with this code, and one of 0.1.0 answers 404 with `not_found`. After either,
 * a device keeps its batches and asks again hours later. After a 400 or a 413 it counts the batch's calls as lost.
 */
export const NO_BUCKET = 'no_bucket';

const Name = text(MAX_NAME_LENGTH);
const Items = v.optional(v.pipe(v.array(text(MAX_EFFECT_LENGTH)), v.maxLength(MAX_EFFECT_ITEMS)));

/** Ends a path when all that is beneath it is affected too. The repository's own root is then `./**`. */
export const AND_BENEATH = '/**';

/**
 * What a call does, through its scripts too. An empty list is left out. A path is relative to the repository, or
 * starts with `~` or `/`. In any item, `*` stands for a part that was not known before the call ran.
 */
export const Effects = v.object({
  /** Each program with its subcommand, such as `git push`, and never its arguments. */
  programs: Items,
  read: Items,
  written: Items,
  deleted: Items,
  /** In lower case, without a port. */
  hosts: Items,
  /** Part of what it does could not be known, as when it runs a binary of the project's. */
  unknown: v.optional(v.boolean()),
  /** It has more effects than are listed, or one of them was shortened. */
  cut: v.optional(v.boolean()),
});
export type Effects = v.InferOutput<typeof Effects>;

export const PATH_LISTS = ['read', 'written', 'deleted'] as const;
export const EFFECT_LISTS = ['programs', ...PATH_LISTS, 'hosts'] as const;

/** What Holdgate answered. The agent's own prompt may still have stopped a call that was allowed or asked about. */
export const CallVerdict = v.picklist(['allowed', 'warned', 'asked', 'denied']);
export type CallVerdict = v.InferOutput<typeof CallVerdict>;

/** One tool call. Calls are in order by `ts`, and then by `seq`. */
export const ActivityEntry = v.object({
  ts: Timestamp,
  /** It rises with each call on the device. It has gaps, and starts again if the device's history is emptied. */
  seq: Count,
  session: Name,
  agent: Name,
  /** `lead`, or a subagent's type. */
  actor: Name,
  repo: v.optional(Name),
  tool: Name,
  verdict: CallVerdict,
  /** The rules and ops that objected, including those that only observe or were lifted. */
  rules: v.optional(v.pipe(v.array(Name), v.maxLength(MAX_ENTRY_RULES))),
  ...Effects.entries,
  /** Why it has no effects: the call reaches out of the fleet's scope, or `privacy.evidence` is false. */
  withheld: v.optional(v.picklist(['scope', 'privacy'])),
});
export type ActivityEntry = v.InferOutput<typeof ActivityEntry>;

/** POST /device/activity. A batch never changes once it is sealed, so a server keeps the first under each device's id. */
export const ActivityBatch = v.object({
  id: Id,
  format: v.literal(ACTIVITY_FORMAT),
  /** In the order of `seq`. They may be of several sessions and days. */
  entries: v.pipe(v.array(ActivityEntry), v.minLength(1), v.maxLength(MAX_ACTIVITY_ENTRIES)),
});
export type ActivityBatch = v.InferOutput<typeof ActivityBatch>;

/** The whole batch is stored, by this request or, with `duplicate`, by an earlier one. */
export const ActivityReceipt = v.object({ id: Id, duplicate: v.boolean() });
export type ActivityReceipt = v.InferOutput<typeof ActivityReceipt>;

const isAtOrBeneath = (path: string, folder: string): boolean =>
  folder === '.' ? !/^[/~]/.test(path) : path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);

/** Whether a call touched the path, something beneath it, or a whole folder that holds it. */
export const touchesPath = (effects: Effects, path: string): boolean =>
  PATH_LISTS.some((list) =>
    effects[list]?.some((item) =>
      item.endsWith(AND_BENEATH)
        ? isAtOrBeneath(item, path) || isAtOrBeneath(path, item.slice(0, -AND_BENEATH.length) || '/')
        : isAtOrBeneath(item, path),
    ),
  );

/** Whether a call contacted the host, which is in lower case, or one of its subdomains. */
export const touchesHost = ({ hosts = [] }: Effects, host: string): boolean =>
  hosts.some((item) => item === host || item.endsWith(`.${host}`));
