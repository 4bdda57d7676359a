// Follows a script's text through the steps that copy, extend or edit it before it is run.
import { UNKNOWN } from '../base/unknown.ts';
import type { Running } from './invoke.ts';
import type { StepBuilder } from './step-builder.ts';
import { hasMark, join, literal, UNKNOWN_VALUE, type Value } from './value.ts';

export function withAppended(builder: StepBuilder, path: string, added: Value): Value {
  const before = builder.contentOf(literal(path), UNKNOWN_VALUE);
  if (before === UNKNOWN_VALUE) return added;
  // What the disk holds is unknown until it is run, and is taken to end its last line.
  return join([before.text === UNKNOWN && before.draft ? { ...before, text: `${UNKNOWN}\n` } : before, added]);
}

const SUBSTITUTION = /^s([^\w\\])((?:\\.|(?!\1).)+)\1((?:\\.|(?!\1).)*)\1(g?)$/s;
const ADDITION = /^(\d+|\$)\s*([ai])\\?\s*(.+)$/s;
const DELETION = /^(?:(\d+)|\/((?:\\.|[^/])+)\/)d$/;

const unescaped = (text: string): string => text.replace(/\\(.)/gs, (_, next) => (next === 'n' ? '\n' : next));

/** Only patterns that take linear time and mean the same in every sed: plain text, `.`, anchors and a last `.*`. */
function regexOf(pattern: string, flags = ''): RegExp | undefined {
  const isPlain = /^\^?(?:\\[^\w(){}+?|<>]|[^\\*+?|(){}[^$])*(?:\.\*)?\$?$/.test(pattern);
  return isPlain ? new RegExp(pattern, flags) : undefined;
}

function sedCommand(lines: readonly string[], command: string): string[] | undefined {
  const [, , sought, replacement = '', flags] = SUBSTITUTION.exec(command) ?? [];
  if (sought) {
    const regex = regexOf(sought, flags);
    const replaced = (found: string): string =>
      replacement
        .split(/(?<!\\)&/)
        .map(unescaped)
        .join(found);
    return regex && lines.map((line) => line.replace(regex, replaced));
  }
  const [, place, kind, added] = ADDITION.exec(command) ?? [];
  if (added)
    return lines.toSpliced(
      (place === '$' ? lines.length : Number(place)) - (kind === 'i' ? 1 : 0),
      0,
      unescaped(added),
    );
  const [, number, pattern] = DELETION.exec(command) ?? [];
  if (number) return lines.toSpliced(Number(number) - 1, 1);
  const regex = pattern ? regexOf(pattern) : undefined;
  return regex && lines.filter((line) => !regex.test(line));
}

const LONGEST_SED_SCRIPT = 200;

/** Undefined for a sed script that is not followed. */
function afterSed(text: string, script: string): string | undefined {
  if (script.length > LONGEST_SED_SCRIPT || hasMark(script)) return undefined;
  const lines = text.replace(/\n$/, '').split('\n');
  const edited =
    sedCommand(lines, script.trim()) ??
    script
      .split(';', 4)
      .reduce<string[] | undefined>(
        (so, command) =>
          so && (so.join('').length > text.length * 2 + 1000 ? undefined : sedCommand(so, command.trim())),
        lines,
      );
  return edited && `${edited.join('\n')}\n`;
}

/** The edit is worked out only if the file is run later. */
export function noteSedEdit(file: Value, script: string, { builder }: Running): void {
  const before = builder.contentOf(file, UNKNOWN_VALUE);
  const edit = { ...literal(''), draft: [{ edit: (text: string) => afterSed(text, script) }] };
  if (before !== UNKNOWN_VALUE) builder.save(file.text, { ...join([before, edit]), text: UNKNOWN_VALUE.text });
}
