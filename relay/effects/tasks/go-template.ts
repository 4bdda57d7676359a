// The part of Go's templates that Taskfiles commonly use. Anything else is unknown.
import { UNKNOWN } from '../../base/unknown.ts';
import { hasMark } from '../value.ts';
import { shellQuote } from './words.ts';

type Lookup = (name: string) => string | undefined;
/** Undefined for a variable that nothing sets. */
type Result = string | undefined;

function apply(name: string, args: readonly Result[], lookup: Lookup): Result {
  const [first, second] = args;
  if (name[0] === '.') return lookup(name.slice(1));
  if (/^["`\d]/.test(name)) return name.replace(/^["`]|["`]$/g, '');
  if (name === 'default') return second || first;
  if (name === 'exeExt') return '';
  if (args.some((argument) => hasMark(argument ?? ''))) return UNKNOWN;
  if (name === 'eq' || name === 'ne') return ((first ?? '') === (second ?? '')) === (name === 'eq') ? 'true' : '';
  if (name === 'index') return first?.split(' ')[Number(second)];
  if (name === 'not') return first ? '' : 'true';
  if (name === 'q' || name === 'shellQuote' || name === 'quote') return shellQuote(first ?? UNKNOWN);
  if (name === 'joinPath') return args.map((argument) => argument ?? UNKNOWN).join('/');
  return ['trim', 'toSlash', 'fromSlash'].includes(name) ? first?.trim() : UNKNOWN;
}

function evaluate(pipeline: string, lookup: Lookup): Result {
  if (pipeline.includes('(')) return UNKNOWN;
  let piped: Result[] = [];
  for (const stage of pipeline.match(/(?:"[^"]*"|[^|"])+/g) ?? []) {
    const [name = '', ...words] = stage.match(/"[^"]*"|`[^`]*`|\S+/g) ?? [];
    piped = [apply(name, [...words.map((word) => apply(word, [], lookup)), ...piped], lookup)];
  }
  return piped[0];
}

/** Where a condition cannot be decided, the text of each of its branches is kept. */
export function fillTemplate(template: string, lookup: Lookup): string {
  const open: { isActive: boolean; wasTaken: boolean }[] = [];
  let result = '';
  for (const [index, piece] of template.split(/\{\{-?((?:(?!\{\{).)*?)-?\}\}/s).entries()) {
    const [, isElse, keyword, rest = ''] = /^\s*(else\b\s*)?(?:(if|range|with|end)\b)?(.*)$/s.exec(piece) ?? [];
    if (index % 2 === 0 || !(isElse || keyword)) {
      if (open.at(-1)?.isActive === false) continue;
      result += index % 2 === 0 ? piece : /^\s*\/\*/.test(piece) ? '' : (evaluate(piece, lookup) ?? UNKNOWN);
      continue;
    }
    const previous = isElse || keyword === 'end' ? open.pop() : undefined;
    if (keyword === 'end') continue;
    const condition = keyword === 'if' ? (evaluate(rest, lookup) ?? '') : keyword ? UNKNOWN : 'true';
    const holds = condition !== '' && condition !== 'false';
    const isActive = holds && !previous?.wasTaken && open.at(-1)?.isActive !== false;
    if (isActive && previous?.isActive) result += ' ';
    open.push({ isActive, wasTaken: (previous?.wasTaken ?? false) || (holds && !hasMark(condition)) });
  }
  return result;
}
