import { basename } from 'node:path';
import { durationMs, timestamp } from '../../../schema/common.ts';
import { DEFAULT_HALF_LIFE } from '../../../schema/ops/coordination.ts';
import type { Ops } from '../../../schema/ops.ts';
import { truncate } from '../../base/text.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { World } from '../../effects/world.ts';
import type { OpStore } from '../../store/store.ts';
import { projectPath } from '../changed-files.ts';
import type { ProjectSession } from '../project.ts';
import { quotedLines } from '../wording.ts';
import type { Triggers } from './packs.ts';
import { type DecayContext, type Finding, type FindingSource, Findings } from './tables.ts';
import { termsOf } from './words.ts';

const MAX_KEPT_LENGTH = 10_000;
const MAX_SHOWN_LENGTH = 700;
const CANDIDATES = 30;
/** Below this it no longer surfaces, though a search still finds it. */
const MIN_STRENGTH = 0.15;
/** Names that many files have. */
const COMMON_NAME = /^(index|main|mod|lib|__init__|readme|utils?|types|config|tests?|package)\.|^[^.]*$/i;

export const decayContextOf = (who: ProjectSession, settings: Ops['knowledge']): DecayContext => ({
  ...who,
  halfLifeMs: durationMs(settings?.half_life ?? DEFAULT_HALF_LIFE),
});

/** Stores a finding, unless it has too few words to be found again, as with "Done." */
export function learn(store: OpStore, decay: DecayContext, source: FindingSource, text: string): void {
  if (termsOf(text).length >= 2) store.tables(Findings).add(decay, source, excerpt(text.trim(), MAX_KEPT_LENGTH));
}

/** How a finding would name a file. */
function namesOf(path: string, world: World): string[] {
  const inProject = projectPath(path, world);
  if (!inProject) return [];
  const name = basename(inProject);
  return [COMMON_NAME.test(name) ? inProject.split('/').slice(-2).join('/') : name].filter((one) => /[./]/.test(one));
}

/** Those that share several words with the prompt, and more with a longer one, or that name a file being changed. */
export function matchingFindings(store: OpStore, decay: DecayContext, triggers: Triggers, world: World): Finding[] {
  const { prompt, paths } = triggers;
  const phrases = prompt === undefined ? paths.flatMap((path) => namesOf(path, world)) : termsOf(prompt);
  const least = prompt === undefined ? 1 : 2 + Math.floor(phrases.length / 16);
  if (phrases.length < least) return [];
  const found = store.tables(Findings).search(decay, phrases, least, CANDIDATES);
  return found.filter(({ strength }) => strength >= MIN_STRENGTH);
}

const SOURCES: Record<FindingSource, string> = { note: 'a note', journal: "a subagent's result", gear: 'a gear' };

export function describeFinding(found: Finding, maxLength: number = MAX_SHOWN_LENGTH): string {
  const about = `strength ${found.strength.toFixed(2)}, last confirmed ${timestamp(found.confirmed_at).slice(0, 10)}`;
  return `Finding ${found.id}, from ${SOURCES[found.source]} (${about}):\n${quotedLines(truncate(found.text, maxLength))}`;
}
