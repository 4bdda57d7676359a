// Reads a makefile as make does: line by line, deciding conditionals and expanding the names in rules as it goes.
import { UNKNOWN } from '../../../base/unknown.ts';
import { absolute } from '../../files.ts';
import type { Running } from '../../invoke.ts';
import { FILE_LIMITS } from '../../limits.ts';
import type { ScriptFile } from '../../script-files.ts';
import { expandGlob } from '../../shell/glob.ts';
import { hasWildcard } from '../../shell/pattern.ts';
import { hasMark } from '../../value.ts';
import { markUnread, readTaskFile, spendOnTasks } from '../task-file.ts';
import { fields, shellWords } from '../words.ts';
import { stemOf, withStem } from './functions.ts';
import { type Assignment, indexOutside, type Outside, splitArguments, Variables } from './variables.ts';

export interface Place {
  file: ScriptFile;
  line: number;
}

export interface Line extends Place {
  text: string;
}

export interface Rule {
  target: string;
  prerequisites: string[];
  orderOnly: string[];
  recipe: Line[];
  isDoubleColon: boolean;
  stem?: string | undefined;
}

/** Which side of the conditions that cannot be decided one reading takes. `second` is for `else ifeq`. */
export type Side = 'first' | 'last' | 'second';

interface Conditional {
  isActive: boolean;
  wasTaken: boolean;
}

/** The lines of one file, or of one `$(eval)`, and what is open in them. */
interface Reading {
  lines: Iterator<Line, undefined>;
  conditionals: Conditional[];
  recipe: Line[] | undefined;
}

const MODIFIERS = /^(?:(?:export|override|private)\s+(?![:?+!]*=))*/;

function* logicalLines(text: string, { file, line: start }: Place, counts: boolean): Generator<Line, undefined> {
  let line = start;
  for (const logical of text.split(/(?<!\\)\n|(?<=\\\\)\n/)) {
    yield { file, line, text: logical };
    if (counts) line += logical.split('\n').length;
  }
}

const withoutComment = (text: string): string =>
  text.slice(0, indexOutside(`${text.replaceAll('\\#', '__')}#`, '#') >>> 0).replaceAll('\\#', '#');

export const targetName = (word: string): string => word.replace(/^(?:\.\/)+(?=.)/, '');

export function parseAssignment(text: string): Omit<Assignment, 'origin'> | undefined {
  const at = indexOutside(text, ':=');
  const operator = at < 0 ? undefined : /^:{0,3}=/.exec(text.slice(at))?.[0];
  if (!operator) return undefined;
  const start = '?+!'.includes(text[at - 1] ?? ' ') ? at - 1 : at;
  const end = at + operator.length;
  return { name: text.slice(0, start).trim(), operator: text.slice(start, end), text: text.slice(end).trimStart() };
}

export class Makefile implements Outside {
  readonly running: Running;
  readonly cwd: string;
  readonly variables: Variables = new Variables(this);
  readonly rules = new Map<string, Rule[]>();
  readonly patternRules: Rule[] = [];
  readonly targetVariables: { target: string; assignment: Assignment }[] = [];
  readonly exported = new Set<string>();
  includeFolders: readonly string[] = [];
  exportsAll = false;
  hasGuessed = false;
  /** Of the text that is being expanded. */
  place: Place;
  readonly #side: Side;
  readonly #runShell: (code: string, place: Place) => string;
  #depth = 0;

  constructor(
    { running, cwd, file }: { running: Running; cwd: string; file: ScriptFile },
    side: Side,
    runShell: (code: string, place: Place) => string,
  ) {
    this.running = running;
    this.cwd = cwd;
    this.place = { file, line: 1 };
    this.#side = side;
    this.#runShell = runShell;
  }

  shell(code: string): string {
    return this.#runShell(code, this.place);
  }

  guess(isAfterElse = false): boolean {
    this.hasGuessed = true;
    return this.#side === 'first' || (this.#side === 'second' && isAfterElse);
  }

  evaluate(text: string): void {
    this.#readLines(logicalLines(text, this.place, false));
  }

  read(file: ScriptFile): void {
    spendOnTasks(this.running, file.text.length);
    this.variables.assign({ name: 'MAKEFILE_LIST', operator: '+=', text: file.path, origin: 'file' });
    this.#readLines(logicalLines(file.text.replace(/^\uFEFF/, ''), { file, line: 1 }, true));
  }

  #readLines(lines: Reading['lines']): void {
    const reading: Reading = { lines, conditionals: [], recipe: undefined };
    if (++this.#depth > FILE_LIMITS.depth) markUnread(this.running);
    else for (let line = lines.next().value; line; line = lines.next().value) this.#readLine(line, reading);
    this.#depth--;
  }

  #readLine(line: Line, reading: Reading): void {
    this.place = line;
    const isActive = reading.conditionals.at(-1)?.isActive ?? true;
    if (reading.recipe && line.text[0] === (this.variables.table.get('.RECIPEPREFIX')?.text[0] ?? '\t')) {
      if (isActive) reading.recipe.push({ ...line, text: line.text.slice(1).replaceAll('\\\n\t', '\\\n') });
      return;
    }
    const whole = line.text.replace(/[ \t]?\\\n\s*/g, ' ');
    const text = withoutComment(whole).trim();
    if (text === '' || this.#readConditional(text, reading.conditionals)) return;
    const modifiers = MODIFIERS.exec(text)?.[0] ?? '';
    const statement = text.slice(modifiers.length);
    const defined = /^define\s+(?![:?+!]*=)/.test(statement) ? readDefine(statement, reading.lines) : undefined;
    if (!isActive) return;
    reading.recipe = undefined;
    const assignment = defined ?? parseAssignment(statement);
    if (assignment) this.variables.assign(this.#named(assignment, modifiers));
    else if (modifiers) for (const name of fields(this.variables.plain(statement))) this.exported.add(name);
    else if (!this.#readDirective(text)) reading.recipe = this.#readRule(whole, line);
  }

  #named(assignment: Omit<Assignment, 'origin'>, modifiers: string): Assignment {
    const name = this.variables.plain(assignment.name);
    if (modifiers.includes('export')) this.exported.add(name);
    return { ...assignment, name, origin: modifiers.includes('override') ? 'override' : 'file' };
  }

  #readConditional(text: string, open: Conditional[]): boolean {
    const [, isElse, keyword, rest = ''] = /^(else\b\s*)?(?:(ifn?eq|ifn?def|endif)\b\s*(.*))?$/s.exec(text) ?? [];
    if (!isElse && !keyword) return false;
    const previous = isElse || keyword === 'endif' ? open.pop() : undefined;
    if (keyword === 'endif') return true;
    const isOpen = (open.at(-1)?.isActive ?? true) && !previous?.wasTaken;
    const isActive = isOpen && (!keyword || (this.#decide(keyword, rest) ?? this.guess(isElse !== undefined)));
    open.push({ isActive, wasTaken: isActive || (previous?.wasTaken ?? false) });
    return true;
  }

  #decide(keyword: string, rest: string): boolean | undefined {
    const { variables } = this;
    const isNegated = keyword[2] === 'n';
    if (keyword.endsWith('def')) {
      const text = variables.table.get(variables.plain(rest))?.text ?? '';
      return text === UNKNOWN ? undefined : (text !== '') !== isNegated;
    }
    const sides = rest[0] === '(' ? splitArguments(rest.slice(1, rest.lastIndexOf(')')), 2) : shellWords(rest);
    const [left = '', right = ''] = sides.map((side) => variables.plain(side));
    return hasMark(left + right) ? undefined : (left === right) !== isNegated;
  }

  #readDirective(text: string): boolean {
    const [, keyword, rest = ''] = /^([s-]?include|export|unexport|undefine|vpath)(?:\s+(.*))?$/s.exec(text) ?? [];
    if (keyword === 'export') this.exportsAll = true;
    for (const word of fields(this.variables.plain(rest))) {
      if (keyword === 'undefine') this.variables.table.delete(word);
      else if (keyword === 'unexport') this.exported.delete(word);
      else if (keyword?.endsWith('include')) this.#include(word);
    }
    return keyword !== undefined;
  }

  #include(word: string): void {
    if (hasMark(word)) markUnread(this.running);
    for (const path of hasWildcard(word) ? expandGlob(word, this.cwd, this.running.context.analysis) : [word]) {
      const places = ['.', ...this.includeFolders].map((folder) => absolute(path, absolute(folder, this.cwd)));
      const found = places.find((place) => this.running.builder.look(place).kind) ?? absolute(path, this.cwd);
      const file = readTaskFile(found, this.running);
      // The values in such a file are secrets, which must not appear in the text of a step.
      const isSecret = /\.env(?:\.[^/]*)?$/.test(found);
      if (file) this.read(isSecret ? { ...file, text: file.text.replace(/=.+/g, `=${UNKNOWN}`) } : file);
    }
  }

  /** Returns the recipe, to which the next lines add. */
  #readRule(whole: string, line: Line): Line[] | undefined {
    const bare = withoutComment(whole);
    const colon = indexOutside(bare, ':');
    if (colon < 0) {
      // A line such as `$(eval ...)` or `$(call rule,x)`.
      const expanded = this.variables.plain(bare);
      if (expanded.includes(':')) this.evaluate(expanded);
      return undefined;
    }
    const targets = this.#names(bare.slice(0, colon).replace(/&$/, ''));
    const isDoubleColon = bare[colon + 1] === ':';
    const start = colon + (isDoubleColon ? 2 : 1);
    const semicolon = indexOutside(bare, ';', start);
    const rest = bare.slice(start, semicolon < 0 ? undefined : semicolon).trim();
    const modifiers = MODIFIERS.exec(rest)?.[0] ?? '';
    const assignment = parseAssignment(rest.slice(modifiers.length));
    if (assignment) {
      for (const target of targets)
        this.targetVariables.push({ target, assignment: this.#named(assignment, modifiers) });
      return undefined;
    }
    const recipe = semicolon < 0 ? [] : [{ ...line, text: whole.slice(semicolon + 1) }];
    const [, pattern, names = ''] = /^(?:([^:]*):)?(.*)$/s.exec(this.variables.plain(rest)) ?? [];
    const [prerequisites = [], orderOnly = []] = names.split('|').map((part) => fields(part).map(targetName));
    spendOnTasks(this.running, targets.length * names.length);
    for (const target of targets) {
      const stem = pattern === undefined ? undefined : stemOf(targetName(pattern.trim()), target);
      const own = stem === undefined ? prerequisites : prerequisites.map((name) => withStem(name, stem));
      this.#add({ target, prerequisites: own, orderOnly, recipe, isDoubleColon, stem });
    }
    return recipe;
  }

  #names(text: string): string[] {
    return fields(this.variables.plain(text)).map(targetName);
  }

  #add(rule: Rule): void {
    const { target } = rule;
    const [, from, to] = /^(\.[a-z]+)(\.[a-z]+)$/.exec(target) ?? [];
    if (from) this.patternRules.push({ ...rule, target: `%${to}`, prerequisites: [`%${from}`] });
    if (target.includes('%')) {
      this.patternRules.push(rule);
      return;
    }
    const rules = this.rules.get(target) ?? [];
    rules.push(rule);
    this.rules.set(target, rules);
    const mayBeDefault = target[0] !== '.' || target.includes('/');
    if (mayBeDefault && !this.variables.table.get('.DEFAULT_GOAL')?.text)
      this.variables.set('.DEFAULT_GOAL', target, 'file');
  }
}

function readDefine(statement: string, lines: Reading['lines']): Omit<Assignment, 'origin'> {
  const head = statement.slice('define'.length).trim();
  const body: string[] = [];
  let depth = 1;
  for (let line = lines.next().value; line; line = lines.next().value) {
    if (/^ *define\s/.test(line.text)) depth++;
    if (/^\s*endef\b/.test(line.text) && --depth === 0) break;
    body.push(line.text);
  }
  return { name: head, operator: '=', ...parseAssignment(head), text: body.join('\n') };
}
