// Make's variables, and the expansion of text that refers to them.
import { UNKNOWN } from '../../../base/unknown.ts';
import { absolute } from '../../files.ts';
import type { Running } from '../../invoke.ts';
import { LimitError } from '../../limits.ts';
import { expandGlob } from '../../shell/glob.ts';
import { hasMark } from '../../value.ts';
import { spendOnTasks } from '../task-file.ts';
import { fields } from '../words.ts';
import { dir, notdir, patsubst, textFunctions } from './functions.ts';

/**
 * Stands for a variable that nothing sets. A condition takes it to be empty, which is the makefile's default.
 * In a command it is unknown, since the agent's environment may hold it.
 */
const UNSET = '\uE000';
export const withoutUnset = (text: string): string => text.replaceAll(UNSET, '');

/** One that starts a command is a prefix such as `$(Q)` or `$(SUDO)`, and the command is what follows it. */
export const asShellCode = (text: string): string =>
  text.replace(/(^|[;&|\n])([ \t@+-]*)\uE000[\uE000 \t]*(?=[\w@+.])/g, '$1$2').replaceAll(UNSET, UNKNOWN);

const OPTIONS_NAME = /(?:FLAGS?|OPTS|OPTIONS|ARGS|LIBS)$/i;
const DEEPEST_REFERENCE = 100;

/** From the weakest. An assignment does not replace a value of a stronger origin. */
const ORIGINS = ['default', 'environment', 'file', 'command line', 'override', 'automatic'] as const;
export type Origin = (typeof ORIGINS)[number];

export interface Variable {
  text: string;
  isExpanded: boolean;
  origin: Origin;
}

export interface Assignment {
  name: string;
  operator: string;
  text: string;
  origin: Origin;
}

/** The functions that reach outside the text. */
export interface Outside {
  running: Running;
  cwd: string;
  shell(code: string): string;
  evaluate(text: string): void;
  /** Chooses a side for a condition that cannot be decided. */
  guess(): boolean;
}

/** The first of these characters that is not within brackets, or -1. */
export function indexOutside(text: string, characters: string, from = 0): number {
  let depth = 0;
  for (let at = from; at < text.length; at++) {
    const character = text.charAt(at);
    if (depth === 0 && characters.includes(character)) return at;
    if (character === '(' || character === '{') depth++;
    else if (depth > 0 && (character === ')' || character === '}')) depth--;
  }
  return -1;
}

export function splitArguments(text: string, most = Number.POSITIVE_INFINITY): string[] {
  const args: string[] = [];
  let start = 0;
  for (let at = indexOutside(text, ','); at >= 0 && args.length < most - 1; at = indexOutside(text, ',', start)) {
    args.push(text.slice(start, at));
    start = at + 1;
  }
  return [...args, text.slice(start)];
}

function closingBracket(text: string, open: number): number {
  const closer = text[open] === '(' ? ')' : '}';
  let depth = 0;
  for (let at = open; at < text.length; at++) {
    if (text[at] === text[open]) depth++;
    else if (text[at] === closer && --depth === 0) return at;
  }
  return text.length;
}

export class Variables {
  readonly table = new Map<string, Variable>();
  readonly #outside: Outside;
  readonly #expanding = new Set<string>();
  #depth = 0;

  constructor(outside: Outside) {
    this.#outside = outside;
  }

  set(name: string, text: string, origin: Origin): void {
    this.table.set(name, { text, origin, isExpanded: true });
  }

  assign({ name, operator, text, origin }: Assignment): void {
    const old = this.table.get(name);
    if (old && (operator === '?=' || ORIGINS.indexOf(old.origin) > ORIGINS.indexOf(origin))) return;
    if (operator === '!=') this.set(name, this.#outside.shell(this.expand(text)), origin);
    else if (operator.startsWith(':')) this.set(name, this.expand(text), origin);
    else if (operator === '+=' && old) {
      const added = old.isExpanded ? this.expand(text) : text;
      this.table.set(name, { ...old, origin, text: `${old.text} ${added}`.trimStart() });
    } else this.table.set(name, { text, origin, isExpanded: false });
  }

  /** Puts these variables back as they were once the work is done. */
  restoring<T>(names: readonly string[], work: () => T): T {
    const before = names.map((name) => [name, this.table.get(name)] as const);
    const result = work();
    for (const [name, variable] of before) {
      if (variable) this.table.set(name, variable);
      else this.table.delete(name);
    }
    return result;
  }

  binding<T>(values: Readonly<Record<string, string>>, work: () => T): T {
    return this.restoring(Object.keys(values), () => {
      for (const [name, text] of Object.entries(values)) this.set(name, text, 'automatic');
      return work();
    });
  }

  value(name: string): string {
    if (hasMark(name) || this.#expanding.has(name)) return UNKNOWN;
    if (/^[@<^*?+][DF]$/.test(name)) {
      const whole = this.value(name.charAt(0));
      return name[1] === 'F' ? notdir(whole) : dir(whole).replace(/\/(?= |$)/g, '');
    }
    const variable = this.table.get(name);
    if (!variable) return OPTIONS_NAME.test(name) || /^\d$/.test(name) ? '' : UNSET;
    if (variable.isExpanded) return variable.text;
    this.#expanding.add(name);
    const text = this.expand(variable.text);
    this.#expanding.delete(name);
    return text;
  }

  /** For names and conditions, where a variable that is not set is empty. */
  plain(text: string): string {
    return withoutUnset(this.expand(text)).trim();
  }

  expand(text: string): string {
    if (++this.#depth > DEEPEST_REFERENCE) throw new LimitError('Its variables refer to one another too deeply.');
    spendOnTasks(this.#outside.running, text.length);
    let result = '';
    let start = 0;
    for (let at = text.indexOf('$'); at >= 0; at = text.indexOf('$', start)) {
      const next = text.charAt(at + 1);
      const end = next === '(' || next === '{' ? closingBracket(text, at + 1) : at + 1;
      const value = end > at + 1 ? this.#reference(text.slice(at + 2, end)) : next === '$' ? next : this.value(next);
      spendOnTasks(this.#outside.running, value.length);
      result += text.slice(start, at) + value;
      start = end + 1;
    }
    this.#depth--;
    return result + text.slice(start);
  }

  #reference(inner: string): string {
    const [head, name] = /^([a-z-]+)\s+/.exec(inner) ?? [];
    if (head && name) return this.#function(name, inner.slice(head.length));
    const reference = withoutUnset(this.expand(inner));
    const [, variable, from = '', to = ''] = /^([^:]+):([^=]*)=(.*)$/s.exec(reference) ?? [];
    if (!variable) return this.value(reference);
    const any = from.includes('%') ? '' : '%';
    return patsubst(any + from, any + to, withoutUnset(this.value(variable)));
  }

  #holds(condition: string): boolean {
    return condition === UNKNOWN ? this.#outside.guess() : condition !== '';
  }

  #function(name: string, rest: string): string {
    const onText = textFunctions.get(name);
    if (!onText) return this.#controlFunction(name, rest) ?? this.#fileFunction(name, rest) ?? UNKNOWN;
    const args = splitArguments(rest, onText.length).map((argument) => this.expand(argument));
    // A prefix that is not set must not leave a path that starts at the root.
    const [first = '', second = '', third = ''] = args.map((text) =>
      name === 'addprefix' ? text : withoutUnset(text),
    );
    spendOnTasks(this.#outside.running, ((first.length + second.length) * args.join('').length) >> 6);
    return onText(first, second, third);
  }

  #controlFunction(name: string, rest: string): string | undefined {
    const [first = '', second = '', third = ''] = splitArguments(rest, 3);
    switch (name) {
      case 'if':
        return this.expand(this.#holds(this.plain(first)) ? second : third);
      case 'or':
      case 'and': {
        let last = '';
        for (const argument of splitArguments(rest)) {
          last = this.plain(argument);
          if ((last === '') === (name === 'and')) break;
        }
        return last;
      }
      case 'foreach':
        return fields(this.plain(second))
          .map((word) => this.binding({ [this.plain(first)]: word }, () => this.expand(third)))
          .join(' ');
      case 'call': {
        const args = splitArguments(rest).map((argument) => this.expand(argument));
        const body = this.table.get(args[0]?.trim() ?? '');
        const numbered = Array.from({ length: Math.max(args.length, 10) }, (_, index) => [index, args[index] ?? '']);
        return body ? this.binding(Object.fromEntries(numbered), () => this.expand(body.text)) : UNSET;
      }
      case 'eval':
        this.#outside.evaluate(this.expand(rest));
        return '';
      case 'value':
        return this.table.get(this.plain(rest))?.text ?? '';
      case 'origin':
        return this.table.get(this.plain(rest))?.origin ?? 'undefined';
      default:
        return undefined;
    }
  }

  #fileFunction(name: string, rest: string): string | undefined {
    const { running, cwd } = this.#outside;
    const look = (path: string) => running.builder.look(absolute(path, cwd));
    switch (name) {
      case 'shell':
        return this.#outside.shell(this.expand(rest));
      case 'file':
        return this.#outside.shell(
          `${rest.startsWith('<') ? 'cat' : ':'} ${this.expand(splitArguments(rest)[0] ?? '')}`,
        );
      case 'abspath':
      case 'realpath':
        return fields(asShellCode(this.expand(rest)))
          .map((path) => look(path).real)
          .join(' ');
      case 'wildcard':
        return fields(this.plain(rest))
          .flatMap((glob) => (hasMark(glob) ? glob : expandGlob(glob, cwd, running.context.analysis)))
          .join(' ');
      default:
        return undefined;
    }
  }
}
