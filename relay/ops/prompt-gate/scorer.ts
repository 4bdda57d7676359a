// Scores a prompt by its words and shape. The same prompt always gets the same scores.
import { GAPS, type PromptScores, type Words } from '../../../schema/ops/prompts.ts';

const MAX_SCORED = 10_000;

const list = (phrases: string): string[] => phrases.split(/,\s+/);

const WORDS: Record<keyof Words, readonly string[]> = {
  work: list(`add, build, change, clean, convert, create, delete, do, fix, handle, implement, improve, integrate, make,
    migrate, modernise, modernize, move, optimise, optimize, overhaul, polish, port, redesign, refactor, remove, rename,
    replace, restructure, rewrite, rework, set up, sort out, speed up, split, support, tidy, update, upgrade, write`),
  complex: list(`refactor, migrate, implement, redesign, rewrite, restructure, rearchitect, overhaul, integrate,
    from scratch, new feature`),
  broad: list('across, end to end, architecture, codebase, all, every, entire, whole, multiple, schema, pipeline'),
  simple: list('typo*, one line, one liner, comment, bump, quick, small, tiny, trivial, whitespace'),
  vague:
    list(`better, improve, clean up, cleanup, tidy, polish, nicer, faster, optimi*, moderni*, somehow, something, stuff,
    things, whatever, etc, and so on, as needed, sort out, make it work, fix it, the bug, the problem`),
  limits: list(`only, without, must, don't, do not, never, keep, except, at most, no more than, under, within, leave,
    unchanged`),
  verification: list('test*, verif*, check*, pass*, expect*, should, so that, acceptance, benchmark*, assert*, green'),
  until_done: list(`until done, until it is done, until it's done, until complete, until finished, until it works,
    until everything passes, until all tests pass, until the tests pass, until tests pass, keep going until,
    don't stop until, do not stop until, run to completion, loop mode`),
};

const QUESTION = /^ (?:what|why|how|where|when|which|who|is|are|does|did|do (?:you|we|i)|should|explain|describe) /;
const NEGATION = / (?:don't|do not|never|no|not) (?:\S+ )?$/;
/** A path, a file name, code, an identifier or a ticket. Tested on single short words. */
const ANCHOR = /`|[\w.]\/[\w.]|\w\w\.[a-z]{1,5}\b|[a-z][A-Z]|[a-z]_[a-z]|\w\(\)|#\d|[A-Z]-\d|^@\w/;
const LIST_ITEM = /^[ \t]{0,8}(?:[-*•]|\d{1,2}[.)]) /gm;
/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** Lower-case words, with one space before and after each. */
function spaced(text: string): string {
  const plain = text.normalize('NFKC').toLowerCase().replaceAll('’', "'");
  return ` ${plain.match(/[\p{L}\p{M}\p{N}]+(?:'\p{L}+)?/gu)?.join(' ') ?? ''} `;
}

function needleOf(phrase: string): string {
  if (UNSPACED.test(phrase)) return spaced(phrase).trim();
  return phrase.endsWith('*') ? spaced(phrase).trimEnd() : spaced(phrase);
}

const score = (value: number): number => Math.round(100 * Math.min(1, Math.max(0, value))) / 100;

export function scorePrompt(prompt: string, own: Words = {}): Required<PromptScores> {
  const text = prompt.slice(0, MAX_SCORED);
  // Code and quotations are not part of the request, so they are not scored.
  const prose = text.replace(/```[\s\S]*?(?:```|$)|`[^`\n]*`|"[^"\n]*"|(?:^|\n)>.*/g, ' ');
  const words = spaced(prose);
  const hits = (kind: keyof Words): number[] =>
    (own[kind] ?? WORDS[kind]).map((phrase) => words.indexOf(needleOf(phrase))).filter((at) => at >= 0);
  const count = (kind: keyof Words, most: number): number => Math.min(most, hits(kind).length);

  const length = words.split(' ').length - 2;
  const anchors = text.split(/\s+/).filter((word) => ANCHOR.test(word.slice(0, 100))).length;
  const items = prose.match(LIST_ITEM)?.length ?? 0;
  const isQuestion = QUESTION.test(words) && prose.trim().split(/[.?!]\s/).length === 1;
  const given = { scope: anchors > 0, limits: count('limits', 1) > 0, verification: count('verification', 1) > 0 };
  const open = GAPS.filter((gap) => !given[gap]);

  const size = Math.min(0.3, length / 300) + Math.min(0.3, items * 0.1) + (anchors >= 3 ? 0.1 : 0);
  const weight = [0, 0.5, 0.65][count('complex', 2)] as number;
  const complexity = weight + 0.15 * count('broad', 3) + size - 0.25 * count('simple', 2);
  const ambiguity = (given.scope ? 0 : 0.2) + 0.05 * open.length + 0.2 * count('vague', 3) + (length < 6 ? 0.1 : 0);
  const asksForWork = !isQuestion && count('work', 1) > 0;
  return {
    complexity: score(isQuestion ? complexity / 3 : complexity),
    ambiguity: asksForWork ? score(ambiguity - 0.1 * Math.min(3, anchors)) : 0,
    until_done:
      !isQuestion && hits('until_done').some((at) => !NEGATION.test(words.slice(Math.max(0, at - 40), at + 1))),
    open,
  };
}
