import { UNKNOWN } from '../../base/unknown.ts';
import type { Analysis } from '../analysis.ts';
import { NAME, type Value } from '../value.ts';

const escapes: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\\': '\\', '"': '"', "'": "'" };

/** A NUL becomes a line end, since it only ever separates names. */
export const unescapeText = (text: string): string =>
  text.replace(/\\(?:x([\da-f]{1,2})|(0?[0-7]{1,3})|(.))/gis, (whole, hex, octal, letter) => {
    if (letter !== undefined) return escapes[letter] ?? whole;
    const code = hex ? Number.parseInt(hex, 16) : Number.parseInt(octal, 8);
    return code === 0 ? '\n' : String.fromCharCode(code);
  });

export function formatPrintf([format, ...args]: readonly Value[], analysis: Analysis): string {
  const template = unescapeText(format?.text ?? '');
  let output = '';
  let used = 0;
  do {
    const before = used;
    analysis.spend('expansion', template.length);
    output += template.replace(/%([-+ #\d.*]{0,16})([a-z%])/gi, (_, width: string, conversion: string) => {
      if (conversion === '%') return '%';
      const argument = args[used++]?.text ?? '';
      if (conversion === 'b') return unescapeText(argument);
      if (conversion === 's' || conversion === 'q') return /[.*]/.test(width) ? UNKNOWN : argument;
      return NAME;
    });
    if (used === before) break;
  } while (used < args.length);
  return output;
}
