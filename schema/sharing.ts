// Findings that a repository's devices share through the server, and who may read them.
import * as v from 'valibot';
import { Count, Id, Timestamp, text } from './common.ts';
import { FINDING_SOURCES } from './ops/coordination.ts';
import type { SettingsOf } from './ops.ts';
import { MAX_NAME_LENGTH } from './record.ts';
import { MAX_STRENGTH } from './strength.ts';
import { TeamKeys, teamKey } from './team.ts';

/** As long as a pack's text, so that any finding can be promoted. */
export const MAX_SHARED_LENGTH = 2000;
/** The most findings that a device holds of one repository, and the most of those that one author wrote. */
export const MAX_PER_REPO = 200;
export const MAX_PER_AUTHOR = 40;
/** The most repositories that a device follows. */
export const MAX_REPOS = 20;
export const MAX_POSTS = 20;
export const MAX_USES = 100;
export const MAX_AUTHOR_LENGTH = 80;

const LINE_BREAK = /\r\n|[\r\v\f\u0085\u2028\u2029]/g;
/** What a model reads and a person does not see. The two joiners stay, since some scripts need them. */
const UNSEEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;

export const visibleText = (text: string): string =>
  text.toWellFormed().replace(LINE_BREAK, '\n').replace(UNSEEN, '').trim();

const upTo = <Item extends v.GenericSchema>(most: number, item: Item) => v.pipe(v.array(item), v.maxLength(most));

const RepoName = v.pipe(text(MAX_NAME_LENGTH), v.minLength(1), v.toLowerCase());
const Source = v.picklist(FINDING_SOURCES);
const SharedText = v.pipe(text(MAX_SHARED_LENGTH), v.minLength(1));

/** The server draws it at random, so that no device can put other words under an id that others hold. */
export const FindingId = v.pipe(v.string(), v.regex(/^[1-9]\d{0,14}$/, "Expected a finding's id"));

/** POST /device/findings/stamps. */
export const StampsRequest = v.object({ repos: upTo(MAX_REPOS, RepoName) });

/** One for each repository, in the order asked. It changes when what the device may read there does. */
export const Stamps = v.object({ stamps: upTo(MAX_REPOS, text(64)) });

const Post = v.object({
  /** The device's own name for it, so that sending it twice stores it once. */
  key: Id,
  source: Source,
  text: SharedText,
  written_at: Timestamp,
  /** The device's teams when it was written. It grants nothing: the post is dropped if they are no longer its teams. */
  teams: TeamKeys,
});
export type Post = v.InferOutput<typeof Post>;

/** POST /device/findings. All that the device has to say of one repository. */
export const FindingsReport = v.object({
  repo: RepoName,
  posts: v.optional(upTo(MAX_POSTS, Post), []),
  /** The keys of its own findings that are to go. */
  forgotten: v.optional(upTo(MAX_PER_REPO, Id), []),
  confirmed: v.optional(upTo(MAX_PER_REPO, FindingId), []),
  used: v.optional(upTo(MAX_PER_REPO, v.object({ id: FindingId, times: v.pipe(Count, v.maxValue(MAX_USES)) })), []),
  /** The findings whose content it holds already. */
  held: v.optional(upTo(2 * MAX_PER_REPO, FindingId), []),
});
export type FindingsReport = v.InferOutput<typeof FindingsReport>;

export const FindingContent = v.object({
  source: Source,
  text: SharedText,
  author: text(MAX_AUTHOR_LENGTH),
  /** The author signed in through the identity provider. Otherwise the name is the device's own claim. */
  verified: v.boolean(),
  written_at: Timestamp,
});

const ServedFinding = v.object({
  id: FindingId,
  /** Only on the device's own findings. */
  key: v.optional(Id),
  /** As it was at `confirmed_at`. */
  strength: v.pipe(v.number(), v.minValue(0), v.maxValue(MAX_STRENGTH)),
  confirmed_at: Timestamp,
  /** Left out for a finding that the device holds. */
  content: v.optional(FindingContent),
});
export type ServedFinding = v.InferOutput<typeof ServedFinding>;

/** The list is whole, so a device drops what it lacks, however long the device was away. */
export const ServedFindings = v.object({
  stamp: text(64),
  findings: upTo(MAX_PER_REPO, ServedFinding),
  /** The keys of the device's own findings that an admin took down. */
  taken_down: upTo(MAX_PER_REPO, Id),
});
export type ServedFindings = v.InferOutput<typeof ServedFindings>;

type Sharing = Pick<SettingsOf<'knowledge'>, 'share_between'>;

/**
 * Both lists of teams come from the server's table of devices. A reader needs every team of the author's, since
 * nothing says to which of them the repository belongs. Devices without a team read only each other's findings.
 */
export function mayRead(
  reader: readonly string[],
  author: readonly string[],
  repo: string,
  { share_between = [] }: Sharing,
): boolean {
  if (author.length === 0) return reader.length === 0;
  if (author.every((team) => reader.includes(team))) return true;
  return share_between.some((listed) => {
    const keys = listed.teams.map(teamKey);
    return listed.repo === repo && [reader, author].every((teams) => teams.some((team) => keys.includes(team)));
  });
}
