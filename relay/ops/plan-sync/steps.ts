import { titleKey } from '../../../schema/title-key.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import { type ListedTask, MAX_TITLE_LENGTH } from '../task-guard/index.ts';
import { flattened } from '../wording.ts';

const MAX_STEPS = 100;

/** The first of these that a plan uses gives its steps. */
const CHECKBOX = /^(?<indent>\s*)(?:[-*+]|\d+[.)])\s+\[(?<mark>[ xX])\]\s+(?<title>.+)/;
const STEP_HEADING = /^(?<indent>#{2,6})\s+(?:(?:step|phase|task)\s+\d+\s*[.:)–—-]?|\d+[.)])\s+(?<title>.+)/i;
const NUMBERED = /^(?<indent>\s*)\d+[.)]\s+(?<title>.+)/;
const BULLET = /^(?<indent>\s*)[-*+]\s+(?<title>.+)/;

const STEPS_SECTION = /^#+\s+(?:(?:implementation|next)\s+)?(?:steps|tasks|to ?do|implementation)\W*$/i;

function linesOutsideCode(plan: string): string[] {
  let fence = '';
  return plan.split(/\r\n?|\n/).filter((line) => {
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (mark && !fence) fence = mark;
    else if (mark?.startsWith(fence)) fence = '';
    return !fence && !mark;
  });
}

const levelOf = (line: string): number => /^#+(?=\s)/.exec(line)?.[0].length ?? Infinity;

function stepsSection(lines: readonly string[]): string[] | undefined {
  const start = lines.findIndex((line) => STEPS_SECTION.test(line));
  if (start < 0) return undefined;
  const rest = lines.slice(start + 1);
  const end = rest.findIndex((line) => levelOf(line) <= levelOf(lines[start] as string));
  return end < 0 ? rest : rest.slice(0, end);
}

/** The outermost only: what is nested is a step's detail. */
function itemsIn(lines: readonly string[], form: RegExp): ListedTask[] {
  const found = lines.map((line) => form.exec(line)?.groups).filter((groups) => groups !== undefined);
  const outermost = found.reduce((least, { indent = '' }) => Math.min(least, indent.length), Infinity);
  return found
    .filter(({ indent = '', title = '' }) => indent.length === outermost && title.trim())
    .map(({ mark = ' ', title: written = '' }) => {
      const title = excerpt(flattened(written.replaceAll('**', '')).replace(/[.:]$/, ''), MAX_TITLE_LENGTH);
      return { ref: titleKey(title), title, status: mark === ' ' ? 'pending' : 'completed' };
    });
}

/** A step is known by its words, so renumbering or moving it makes no new task. */
export function stepsOf(plan: string): ListedTask[] {
  const lines = linesOutsideCode(plan);
  const forms = [CHECKBOX, STEP_HEADING, NUMBERED];
  const section = stepsSection(lines) ?? [];
  const readings = [
    ...[...forms, BULLET].map((form) => itemsIn(section, form)),
    ...forms.map((form) => itemsIn(lines, form)),
  ];
  const steps = readings.find((items) => items.length > 0) ?? [];
  return [...new Map(steps.map((step) => [step.ref, step])).values()].slice(0, MAX_STEPS);
}
