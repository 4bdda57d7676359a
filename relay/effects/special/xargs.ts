import { UNKNOWN } from '../../base/unknown.ts';
import { childContext, type Running, runChild, withRole } from '../invoke.ts';
import { runShellCode } from '../run-code.ts';
import { forEachTurn } from '../shell/control.ts';
import { unescapeText } from '../shell/printf.ts';
import { EMPTY, join, literal, split, union, type Value } from '../value.ts';

/** Past these, the rest of a command's items are summarised. */
const MOST_ITEMS = 2_000;

function itemsOf(running: Running, separator: string | RegExp): Value[] {
  const { builder, context } = running;
  const [file] = withRole(running, 'read');
  const input = file ? builder.contentOf(file, context.stdin) : context.stdin;
  const items = split(input, separator);
  context.analysis.spend('words', items.length);
  return items.length > 0 ? items : [{ text: UNKNOWN, from: input.from }];
}

/** Puts an item wherever the placeholder stands. */
export const substitute = (words: readonly Value[], placeholder: string, item: Value, { context }: Running): Value[] =>
  words.map((word) => {
    const pieces = word.text.split(placeholder);
    context.analysis.spend('expansion', pieces.length * item.text.length);
    return pieces.length === 1 ? word : { text: pieces.join(item.text), from: union(word.from, item.from) };
  });

export function xargs(running: Running): Value {
  const { has, values, context } = running;
  const given = withRole(running, 'command');
  const command = given.length > 0 ? given : [literal('echo')];
  const placeholder = values('-I')[0] || values('-J')[0] || (has('-i') ? values('-i')[0] || '{}' : undefined);
  const run = (words: readonly Value[]): Value => runChild(words, childContext(running, EMPTY));
  const delimiter = has('-d') ? unescapeText(values('-d')[0] ?? '').charAt(0) : '';
  const isByLine = placeholder || has('-0') || has('-d');
  // A NUL is also the mark of what is unknown, so listings come line by line even with `-print0`.
  const items = itemsOf(
    running,
    /^[ -~\t]$/.test(delimiter)
      ? new RegExp(`[\\x${delimiter.charCodeAt(0).toString(16).padStart(2, '0')}\n]`)
      : isByLine
        ? '\n'
        : /[\s"']+/,
  );
  if (placeholder) return forEachTurn(items, context, (item) => run(substitute(command, placeholder, item, running)));
  if (values('-n')[0] === '1') return forEachTurn(items, context, (item) => run([...command, item]));
  if (items.length <= MOST_ITEMS) return run([...command, ...items]);
  return run([
    ...command,
    ...items.slice(0, MOST_ITEMS),
    ...context.analysis.files.summaries.ofTurns(items.slice(MOST_ITEMS)),
  ]);
}

/** GNU parallel hands a shell its command line, with each item in place of `{}` or at the end. */
export function parallel(running: Running): Value {
  const { operands, context } = running;
  const end = operands.findIndex(({ text }) => text.startsWith(':::'));
  const line = join(end < 0 ? operands : operands.slice(0, end), ' ');
  const template = { ...line, text: line.text.replace(/\{[./#%\d]+\}/g, UNKNOWN) };
  const listed =
    operands[end]?.text === ':::' ? operands.slice(end + 1).filter(({ text }) => text !== ':::') : undefined;
  return forEachTurn(listed ?? itemsOf(running, '\n'), context, (item) => {
    const quoted = { ...item, text: `'${item.text.replaceAll("'", "'\\''")}'` };
    const words = /\{[./#%\d]*\}/.test(line.text) ? substitute([template], '{}', quoted, running) : [template, quoted];
    return runShellCode(line.text ? join(words, ' ') : item, running, childContext(running, EMPTY));
  });
}
