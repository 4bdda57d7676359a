// The small language that Python and JavaScript are both turned into. It keeps only what can lead to an effect.

export type Departure = 'return' | 'break' | 'continue' | 'throw' | 'exit';

/** Without a key, the value's own entries are spread in. */
export type Entry = readonly [key: Syntax | undefined, value: Syntax];

export interface Parameter {
  target: Syntax;
  /** It takes the arguments, or the keyword arguments, that are left over. */
  gathers?: 'arguments' | 'keywords';
}

export interface FunctionSyntax {
  is: 'function';
  name: string;
  parameters: readonly Parameter[];
  body: Syntax;
  /** An arrow function and a static method of Python are `plain`: they take no object. */
  role?: 'plain' | 'getter' | undefined;
}

export interface CallSyntax {
  is: 'call';
  callee: Syntax;
  args: readonly Syntax[];
  keywords: readonly Entry[];
  start: number;
  end: number;
}

export type Syntax =
  | FunctionSyntax
  | CallSyntax
  | { is: 'value'; value: string | number | boolean | null }
  | { is: 'name'; name: string }
  | { is: 'template'; parts: readonly Syntax[] }
  | { is: 'list'; items: readonly Syntax[] }
  | { is: 'spread'; value: Syntax }
  | { is: 'object'; entries: readonly Entry[] }
  | { is: 'member'; object: Syntax; key: Syntax; isIndex: boolean }
  /** One that the interpreter does not know gives an unknown value, after its operands have run. */
  | { is: 'operator'; operator: string; operands: readonly Syntax[] }
  | { is: 'assign'; target: Syntax; value: Syntax; declares?: 'block' | 'function' | undefined }
  /** A target that has a default. */
  | { is: 'default'; target: Syntax; value: Syntax }
  | { is: 'outer'; names: readonly string[] }
  | { is: 'class'; parents: readonly Syntax[]; body: Syntax }
  | { is: 'decorated'; decorators: readonly Syntax[]; value: Syntax }
  | { is: 'import'; module: string; start: number }
  | { is: 'block'; body: readonly Syntax[]; hasScope?: boolean; endsAtBreak?: boolean }
  | { is: 'if'; test: Syntax; yes: Syntax; no: Syntax }
  | { is: 'each'; target: Syntax; source: Syntax; body: Syntax }
  | { is: 'while'; test: Syntax; body: Syntax; step: Syntax }
  | { is: 'try'; body: Syntax; handlers: readonly Syntax[]; last: Syntax }
  | { is: 'leave'; how: Departure; value: Syntax }
  | { is: 'yield'; value: Syntax };

export interface Parsed {
  body: Syntax;
  /** What the positions refer to. */
  source: string;
  /** False if some of the code did not parse. */
  isWhole: boolean;
}

export const valueSyntax = (value: string | number | boolean | null): Syntax => ({ is: 'value', value });
export const named = (name: string): Syntax => ({ is: 'name', name });
export const block = (body: readonly Syntax[]): Syntax => ({ is: 'block', body });
export const operation = (operator: string, ...operands: Syntax[]): Syntax => ({ is: 'operator', operator, operands });
export const property = (object: Syntax, name: string): Syntax => ({
  is: 'member',
  object,
  key: valueSyntax(name),
  isIndex: false,
});
export const NOTHING = valueSyntax(null);
export const ANYTHING = operation('unknown');

/** Four letters stand in for the marks of unknown text while code is parsed, since a name may hold letters. */
const FIRST_STAND_IN = 0x1c0;
export const hideMarks = (code: string): string =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the marks.
  code.replace(/[\0-\x03]/g, (mark) => String.fromCharCode(FIRST_STAND_IN + mark.charCodeAt(0)));
export const showMarks = (text: string): string =>
  text.replace(/[\u01c0-\u01c3]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) - FIRST_STAND_IN));
