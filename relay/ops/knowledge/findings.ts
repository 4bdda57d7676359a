import { basename } from 'node:path';
import { durationMs, timestamp } from '../../../schema/common.ts';
import { DEFAULT_HALF_LIFE } from '../../../schema/ops/coordination.ts';
import type { Ops } from '../../../schema/ops.ts';
import { truncate } from '../../base/text.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { World } from '../../effects/world.ts';
import type { Clock, FindingSource, Learned } from '../../store/findings.ts';
import type { Store } from '../../store/store.ts';
import type { Hand } from '../../store/tasks.ts';
import { projectPath } from '../changed-files.ts';
import { quotedLines } from '../wording.ts';
import type { Cues } from './packs.ts';
import { termsOf } from './words.ts';

const MAX_KEPT_LENGTH = 10_000;
const MAX_SHOWN_LENGTH = 700;
const CANDIDATES = 30;
/** Below this it no longer surfaces, though a search still finds it. */
const MIN_STRENGTH = 0.15;
/** Names that many files have. */
const COMMON_NAME = /^(index|main|mod|lib|__init__|readme|utils?|types|config|tests?|package)\.|^[^.]*$/i;

export const clockOf = ({ project, session, now }: Hand, settings: Ops['knowledge']): Clock => ({
  project,
  session,
  now,
  halfLifeMs: durationMs(settings?.half_life ?? DEFAULT_HALF_LIFE),
});

/** "Done." teaches nothing. */
export function learn({ findings }: Store, clock: Clock, source: FindingSource, text: string): void {
  if (termsOf(text).length >= 2) findings.add(clock, source, excerpt(text.trim(), MAX_KEPT_LENGTH));
}

/** How a finding would name a file. */
function namesOf(path: string, world: World): string[] {
  const inProject = projectPath(path, world);
  if (!inProject) return [];
  const name = basename(inProject);
  return [COMMON_NAME.test(name) ? inProject.split('/').slice(-2).join('/') : name].filter((one) => /[./]/.test(one));
}

/** Those that share several words with the prompt, and more with a longer one, or that name a file being changed. */
export function matchingFindings({ findings }: Store, clock: Clock, { prompt, paths }: Cues, world: World): Learned[] {
  const phrases = prompt === undefined ? paths.flatMap((path) => namesOf(path, world)) : termsOf(prompt);
  const least = prompt === undefined ? 1 : 2 + Math.floor(phrases.length / 16);
  if (phrases.length < least) return [];
  return findings.search(clock, phrases, least, CANDIDATES).filter(({ strength }) => strength >= MIN_STRENGTH);
}

const SOURCES: Record<FindingSource, string> = { note: 'a note', journal: "a subagent's result", gear: 'a gear' };

export function describeFinding(found: Learned, maxLength: number = MAX_SHOWN_LENGTH): string {
  const about = `strength ${found.strength.toFixed(2)}, last confirmed ${timestamp(found.confirmed_at).slice(0, 10)}`;
  return `Finding ${found.id}, from ${SOURCES[found.source]} (${about}):\n${quotedLines(truncate(found.text, maxLength))}`;
}
