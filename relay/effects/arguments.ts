import type { Role } from './programs/row.ts';
import { type OptionSpec, type Spec, UNLISTED } from './table.ts';
import { literal, NONE, plainUnknowns, type Value } from './value.ts';

export interface Assigned {
  role: Role;
  value: Value;
}

/** An option that may take a value of another kind is off only when that value is `false`. */
const FALSE = /^false$/i;
const OFF: Partial<Record<OptionSpec['takes'], RegExp>> = { nothing: /^(?:false|f|0|no|off)$/i, attached: FALSE };

/** A program's arguments, sorted into subcommand, options and operands by its row. */
export class Arguments {
  /** The row of the innermost subcommand. */
  spec: Spec;
  readonly subcommand: string[] = [];
  /** After the subcommand. */
  readonly operands: Value[] = [];
  readonly doubtful: number[] = [];
  readonly options = new Map<string, string[]>();
  /** Flags that were given as `--flag=false`. */
  switchedOff: Map<string, string[]> | undefined;
  /** Option values that have a role. */
  readonly assigned: Assigned[] = [];
  /** How many operands came before `--`, if there was one. */
  beforeDashes: number | undefined;
  /** The command that an option starts, as `python -m` does. */
  command: readonly Value[] | undefined;
  asksForHelp = false;
  readonly #args: readonly Value[];
  #next = 0;
  /** The previous argument, if it was an option that the row lacks. */
  #unlisted: readonly string[] = NONE;

  constructor(args: readonly Value[], spec: Spec) {
    this.#args = args;
    this.spec = spec;
    let takesOptions = true;
    for (let argument = this.#take(); argument; argument = this.#take()) {
      const { text } = argument;
      const unlisted = this.#unlisted;
      this.#unlisted = NONE;
      if (takesOptions && text === '--') {
        takesOptions = false;
        this.beforeDashes = this.operands.length;
      } else if (takesOptions && this.#isOption(text)) this.#addOption(argument);
      else if (!this.#enterSubcommand(text)) {
        if (unlisted.length > 0) this.doubtful.push(this.subcommand.length + this.operands.length);
        for (const name of unlisted) this.#record(name, text);
        if (this.operands.push(argument) > this.spec.optionsEndAt) takesOptions = false;
      }
    }
  }

  #take(): Value | undefined {
    return this.#args[this.#next++];
  }

  #isOption(text: string): boolean {
    return text.length > 1 && (text[0] === '-' || (text[0] === '+' && this.spec.usage.language === 'shell'));
  }

  #enterSubcommand(word: string): boolean {
    // Only the values of unlisted options may come before a subcommand.
    if (!this.spec.row.subcommands || this.operands.length > this.doubtful.length) return false;
    if (this.beforeDashes !== undefined) return false;
    const found = this.spec.subcommand(word);
    if (!found) return false;
    this.operands.length = 0;
    this.doubtful.length = 0;
    this.subcommand.push(found.name);
    this.spec = found.spec;
    return true;
  }

  #record(name: string, value?: string): void {
    let values = this.options.get(name);
    if (!values) {
      values = [];
      this.options.set(name, values);
    }
    if (value !== undefined) values.push(plainUnknowns(value));
  }

  /** `--flag=false` is not the flag, and takes back an earlier one. */
  #switchOff(names: readonly string[], value: string): void {
    this.switchedOff ??= new Map();
    for (const name of names) {
      this.options.delete(name);
      this.switchedOff.set(name, [value]);
    }
  }

  #use(option: OptionSpec, attached: Value | undefined): void {
    if (attached && OFF[option.takes]?.test(attached.text)) {
      this.#switchOff(option.names, attached.text);
      return;
    }
    let value = attached ?? (option.takes === 'nothing' || option.takes === 'attached' ? undefined : this.#take());
    for (const name of option.names) this.#record(name, value?.text);
    while (option.takes === 'many' && !this.#isOption(this.#args[this.#next]?.text ?? '--')) {
      value = this.#take();
      for (const name of option.names) this.#record(name, value?.text);
    }
    if (option.takes === 'two') value = this.#take();
    if (!value || option.role === 'text') return;
    if (option.role !== 'command' && option.role !== 'line') {
      this.assigned.push({ role: option.role, value });
      return;
    }
    const rest = [value, ...this.#args.slice(this.#next)];
    this.#next = this.#args.length;
    if (option.role === 'command') this.command = rest;
    else for (const word of rest) this.assigned.push({ role: 'line', value: word });
  }

  /** The later of `--force` and `--no-force` holds. */
  #dropOpposite(name: string): void {
    const opposite = name.startsWith('--no-') ? `--${name.slice(5)}` : `--no-${name.slice(2)}`;
    for (const alias of this.spec.options.get(opposite)?.names ?? NONE) this.options.delete(alias);
  }

  #addOption(argument: Value): void {
    const { text } = argument;
    this.asksForHelp ||=
      this.spec.help.includes(text) || (text === '--help' && this.spec !== UNLISTED && this.operands.length === 0);
    const equals = text.indexOf('=');
    const name = equals < 0 ? text : text.slice(0, equals);
    const isLong = text[1] === '-' || this.spec.row.singleDash || (name.length > 2 && this.spec.options.has(name));
    if (!isLong && this.spec !== UNLISTED) {
      this.#addCluster(argument);
      return;
    }
    const attached = equals < 0 ? undefined : { text: text.slice(equals + 1), from: argument.from };
    const option = this.#longOption(name);
    if (!attached && this.options.size > 0) this.#dropOpposite(name);
    if (option) {
      this.#use(option, attached);
      return;
    }
    if (attached && FALSE.test(attached.text)) {
      this.#switchOff([plainUnknowns(name)], attached.text);
      return;
    }
    this.#record(plainUnknowns(name), attached?.text);
    if (!attached) this.#unlisted = [plainUnknowns(name)];
    if (!isLong && name.length > 2) this.#guessCluster(text);
  }

  #longOption(name: string): OptionSpec | undefined {
    const { options, row } = this.spec;
    const exact =
      options.get(name) ?? (row.singleDash ? options.get(name[1] === '-' ? name.slice(1) : `-${name}`) : undefined);
    if (exact || !row.abbreviates || name.length < 3) return exact;
    let found: OptionSpec | undefined;
    for (const [candidate, option] of options) {
      if (!candidate.startsWith(name)) continue;
      if (found && found !== option) return undefined;
      found = option;
    }
    return found;
  }

  #addCluster({ text, from }: Value): void {
    for (let at = 1; at < text.length; at++) {
      const name = `-${text[at]}`;
      const option = this.spec.options.get(name);
      if (text[at + 1] === '=' && (option ? option.takes === 'nothing' : FALSE.test(text.slice(at + 2)))) {
        this.#use(option ?? { names: [name], takes: 'nothing', role: 'text' }, { text: text.slice(at + 2), from });
        return;
      }
      if (option && option.takes !== 'nothing') {
        const rest = text.slice(text[at + 1] === '=' && at + 2 < text.length ? at + 2 : at + 1);
        this.#use(option, at + 1 < text.length ? { text: rest, from } : undefined);
        return;
      }
      if (option) this.#use(option, undefined);
      else this.#record(plainUnknowns(name));
      if (!option && at === text.length - 1) this.#unlisted = [plainUnknowns(name)];
    }
  }

  /** Without a row, `-xf` may be one long option, two short ones, or `-x` with a value. All are recorded. */
  #guessCluster(text: string): void {
    this.#record(plainUnknowns(text.slice(0, 2)), text.slice(2));
    if (!/^-[a-z]{2,4}$/i.test(text)) return;
    for (const letter of text.slice(2)) this.#record(`-${letter}`);
    this.#unlisted = [text, `-${text.at(-1)}`];
  }

  hasAny(names: readonly string[]): boolean {
    return names.some((name) => this.options.has(name));
  }
}

/** Gives each operand its role. Roles after the repeated one are counted from the end. */
export function assignRoles(operands: readonly Value[], usage: Spec['usage'], hasCode: boolean): Assigned[] {
  // Code given by an option takes the place of the script.
  const skipsScript = hasCode && usage.roles[0] === 'script';
  const roles = skipsScript ? usage.roles.slice(1) : usage.roles;
  const repeated = skipsScript ? usage.repeated - 1 : usage.repeated;
  const given = usage.otherwise && operands.length < roles.length ? [...operands, literal(usage.otherwise)] : operands;
  const extra = Math.max(0, given.length - roles.length);
  const last = roles.at(-1);
  const beyond = last === 'command' || last === 'line' ? last : 'text';
  return given.map((value, index) => {
    const position = repeated < 0 || index <= repeated ? index : Math.max(repeated, index - extra);
    return { role: roles[position] ?? beyond, value };
  });
}
