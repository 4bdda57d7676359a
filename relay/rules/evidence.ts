// A command as evidence: one short line that keeps its options, and holds no secret and no file's content.

import { truncate } from '../base/text.ts';
import { isKnown } from '../base/unknown.ts';
import { secretsAmong } from '../effects/redaction/options.ts';
import { MARK, redact } from '../effects/redaction/redact.ts';
import type { Span } from '../effects/redaction/span.ts';
import { nodesWithin, parseScript, type SyntaxNode } from '../effects/shell/syntax.ts';
import type { Step } from '../effects/step.ts';
import { specOf } from '../effects/table.ts';
import { literal } from '../effects/value.ts';

export const MAX_EVIDENCE = 300;
/** Long words are cut to the first of these lengths at which the command fits. */
const WORD_LENGTHS = [120, 60, 30];
/** The program and its subcommand stay, however many operands go. */
const LEADING_WORDS = 4;
/** A shorter value would be found inside other words. In its own place it is redacted all the same. */
const MIN_SECRET_LENGTH = 4;
const MAX_SECRETS = 100;

interface Edit extends Span {
  text: string;
}

function edited(command: string, edits: readonly Edit[]): string {
  let kept = '';
  let done = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (start < done) continue;
    kept += command.slice(done, start) + text;
    done = end;
  }
  return kept + command.slice(done);
}

const outermost = (command: string): SyntaxNode[] => nodesWithin(parseScript(command), (node) => node.type !== 'Word');
const replacing = ({ pos, end }: SyntaxNode, text: string): Edit => ({ start: pos, end, text });

/** Closes what the cut left open, so that the words after it still read as words. */
function cut(word: string, length: number): string {
  const head = word.slice(0, length).toWellFormed();
  const quote = /["']$/.exec(word)?.[0] ?? '';
  if (/^[^"']*"?\$\(/.test(head)) return `${head.slice(0, head.indexOf('$('))}$(…)${quote}`;
  return `${head}…${head.includes(quote) ? quote : ''}`;
}

/** What follows a word's first line may be a file's content, and so may what is fed to a program. */
function withoutContent(command: string): string {
  const edits = outermost(command).flatMap((node): Edit[] => {
    if (node.type === 'HereString' && node.target) return [replacing(node, '<<< …')];
    if (node.type === 'Word' && node.text.includes('\n'))
      return [replacing(node, cut(node.text, node.text.indexOf('\n')))];
    if (node.type !== 'Pipeline') return [];
    return node.commands.flatMap((feeder) =>
      feeder.type === 'Command' && /^(?:echo|printf)$/.test(feeder.name?.value ?? '')
        ? replacing(feeder, `${feeder.name?.value} …`)
        : [],
    );
  });
  const joined = edited(command, edits);
  // After a heredoc's first line comes its body. Anywhere else a pipeline may go on past a line's end.
  return (joined.includes('<<') ? joined : joined.replace(/\|[ \t]*\r?\n\s*/g, '| ')).replace(/\r?\n.*/s, ' …');
}

function shortened(command: string): string {
  if (command.length <= MAX_EVIDENCE) return command;
  const words = outermost(command)
    .filter((node) => node.type === 'Word')
    .sort((a, b) => a.pos - b.pos);
  let cuts: Edit[] = [];
  for (const length of WORD_LENGTHS) {
    cuts = words.filter(({ text }) => text.length > length).map((word) => replacing(word, cut(word.text, length)));
    const shorter = edited(command, cuts);
    if (shorter.length <= MAX_EVIDENCE) return shorter;
  }
  const gaps: Edit[] = [];
  for (const [index, word] of words.entries()) {
    const previous = words[index - 1];
    if (index < LEADING_WORDS || !previous || [word, previous].some(({ text }) => text.startsWith('-'))) continue;
    if (command.slice(previous.end, word.pos).trim() !== '') continue;
    const gap = gaps.at(-1);
    if (gap?.end === previous.end) gap.end = word.end;
    else gaps.push(replacing(word, '…'));
  }
  return truncate(edited(command, [...gaps, ...cuts]), MAX_EVIDENCE);
}

/** Redacts a call's secrets by value too, since its text may spell a program or an option with a variable. */
export function redactorFor(steps: readonly Step[]): (text: string) => string {
  const given = steps.flatMap(({ run }) => (run ? secretsAmong(run.args.map(literal), specOf(run.program)) : []));
  const secrets = [...new Set(given.map(({ text }) => text))]
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH && isKnown(secret) && !MARK.includes(secret))
    .sort((a, b) => b.length - a.length);
  if (secrets.length > MAX_SECRETS) return () => MARK;
  return (text) => secrets.reduce((kept, secret) => kept.replaceAll(secret, MARK), redact(text));
}

export function commandEvidence(written: string, hideSecrets: (text: string) => string): string {
  const command = written.replace(/\s?\\\n\s*/g, (joint) => (joint === '\\\n' ? '' : ' ')).trim();
  // Redaction comes first, since what is left out may be what introduces a secret.
  const redacted = hideSecrets(command);
  return shortened(/\n|\||<<</.test(redacted) ? hideSecrets(withoutContent(redacted)) : redacted);
}
