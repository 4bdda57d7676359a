// Splits cmd's code into commands. Variables stay as they are written, since each command expands its own.
import { checkLimit } from '../limits.ts';

export type CmdNode =
  | { type: 'simple'; text: string; pos: number; isPiped: boolean }
  /** What follows `&&` or `||`. */
  | { type: 'maybe'; body: CmdNode[] }
  | { type: 'group'; body: CmdNode[]; redirects: string }
  | { type: 'if'; condition: string; body: CmdNode[]; otherwise: CmdNode[] }
  | { type: 'for'; options: string; name: string; set: string; body: CmdNode[] }
  | { type: 'label'; name: string }
  | { type: 'unread'; text: string };

/** cmd's own limit. */
const LONGEST_LINE = 8191;
const OPERAND = String.raw`(?:"[^"\n]*"|[^\s"=])+`;
const IF = new RegExp(
  String.raw`if\s+(?:/i\s+)?((?:not\s+)?(?:(?:exist|defined|errorlevel|cmdextversion)\s+${OPERAND}|${OPERAND}(?:\s*==\s*|\s+(?:equ|neq|lss|leq|gtr|geq)\s+)${OPERAND}))[ \t]*`,
  'iy',
);
const FOR =
  /for\s+((?:"[^"\n]*"|%[^\s%]\S* (?=%)|[^"%\n])*)%%?(\S)\s+in\s*\(((?:"[^"\n]*"|'[^'\n]*'|[^"')])*)\)\s*do\b[ \t]*/iy;
const TEXT = /(?:\^[\s\S]|"[^"\n]*"?|>&\d|[^\n&|"^])+/y;
const TEXT_IN_GROUP = /(?:\^[\s\S]|"[^"\n]*"?|>&\d|[^\n&|"^)])+/y;

/** Splits a command line as Windows programs do. */
export const splitCommandLine = (line: string): string[] =>
  (line.match(/(?:"[^"]*"?|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', ''));

export function parseCmd(source: string): CmdNode[] {
  let at = 0;
  let count = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = 0;
    const match = pattern.exec(source.slice(at, at + LONGEST_LINE + 1));
    if (match) at += match[0].length;
    return match;
  };

  function command(depth: number, isInGroup: boolean, isPiped: boolean): CmdNode {
    checkLimit('nesting', depth);
    checkLimit('steps', ++count);
    const pos = at;
    const words = isInGroup ? TEXT_IN_GROUP : TEXT;
    const label = take(/:(\S*)[^\n]*|rem(?=[\s.]|$)[^\n]*/iy);
    if (label) return { type: 'label', name: label[1]?.toLowerCase() ?? '' };
    if (take(/\(/y)) {
      const body = sequence(depth + 1, true, true);
      if (!take(/\)/y)) body.push({ type: 'unread', text: source.slice(pos) });
      return { type: 'group', body, redirects: take(/(?=[ \t]*\d?[<>])/y) ? (take(words)?.[0] ?? '') : '' };
    }
    const condition = take(IF)?.[1];
    if (condition) {
      const body = sequence(depth + 1, isInGroup, false);
      return { type: 'if', condition, body, otherwise: take(/else\b/iy) ? sequence(depth + 1, isInGroup, false) : [] };
    }
    const [, options, name = '', set = ''] = take(FOR) ?? [];
    if (options !== undefined) return { type: 'for', options, name, set, body: sequence(depth + 1, isInGroup, false) };
    const text = (take(words) ?? take(/./sy))?.[0] ?? '';
    return text.length > LONGEST_LINE || /^(?:if|for)\s/i.test(text)
      ? { type: 'unread', text }
      : { type: 'simple', text: text.trim(), pos, isPiped };
  }

  function sequence(depth: number, isInGroup: boolean, spansLines: boolean): CmdNode[] {
    const nodes: CmdNode[] = [];
    for (;;) {
      const gap = take(spansLines ? /[\s@&|]*/y : /[ \t@&|]*/y)?.[0] ?? '';
      const isElse = !spansLines && nodes.at(-1)?.type === 'group' && /^else\b/i.test(source.slice(at, at + 5));
      if (at >= source.length || source[at] === '\n' || (isInGroup && source[at] === ')') || isElse) return nodes;
      const node = command(depth, isInGroup, gap.trim() === '|');
      nodes.push(/&&|\|\|/.test(gap) ? { type: 'maybe', body: [node] } : node);
    }
  }

  return sequence(0, false, true);
}
