// Which recipes make runs for its goals. Times are not compared, so every target is taken to be out of date.
import { absolute } from '../../files.ts';
import { LimitError } from '../../limits.ts';
import { hasMark } from '../../value.ts';
import { markUnread, spendOnTasks } from '../task-file.ts';
import { stemOf, withStem } from './functions.ts';
import type { Line, Makefile, Rule } from './makefile.ts';
import { asShellCode } from './variables.ts';

const LONGEST_CHAIN = 200;
/** Of pattern rules that each make the next one's prerequisite. */
const LONGEST_PATTERN_CHAIN = 2;

export interface RecipeCommand extends Line {
  /** It has a `+` or names `$(MAKE)`, so it runs even with `-n`. */
  isAlwaysRun: boolean;
  isBlock: boolean;
  /** The target's real path, if make leaves it alone whenever it exists. */
  ifMissing: string | undefined;
}

const withoutPrefix = (text: string): string => text.replace(/^[\s@+-]+/, '');

export class Goals {
  readonly #makefile: Makefile;
  readonly #run: (command: RecipeCommand) => void;
  readonly #visited = new Set<string>();
  readonly #phony: ReadonlySet<string>;

  constructor(makefile: Makefile, run: (command: RecipeCommand) => void) {
    this.#makefile = makefile;
    this.#run = run;
    this.#phony = new Set(makefile.rules.get('.PHONY')?.flatMap((rule) => rule.prerequisites));
  }

  build(target: string, depth = 0): void {
    const { variables, rules, targetVariables, running, cwd } = this.#makefile;
    if (this.#visited.has(target)) return;
    if (depth > LONGEST_CHAIN) throw new LimitError('Its targets depend on one another too deeply.');
    if (depth === 0 && hasMark(target)) markUnread(running);
    this.#visited.add(target);
    spendOnTasks(running, target.length + targetVariables.length);
    const explicit = rules.get(target) ?? [];
    const withRecipes = this.#recipesFor(target, explicit);
    const all = [...new Set([...withRecipes, ...explicit])];
    const prerequisites = all.flatMap((rule) => rule.prerequisites);
    const own = targetVariables.flatMap((one) => (stemOf(one.target, target) === undefined ? [] : one.assignment));
    const names = own.map(({ name }) => name);
    variables.restoring(names, () => {
      for (const assignment of own) variables.assign(assignment);
      for (const name of [...prerequisites, ...all.flatMap((rule) => rule.orderOnly)]) this.build(name, depth + 1);
      const list = [...new Set(prerequisites)].join(' ');
      const isForced = prerequisites.length > 0 || this.#phony.has(target) || running.has('--always-make');
      for (const { recipe, stem = '', isDoubleColon } of withRecipes) {
        const ifMissing = isForced || isDoubleColon ? undefined : running.builder.look(absolute(target, cwd)).real;
        const automatic = { '@': target, '<': prerequisites[0] ?? '', '^': list, '+': list, '?': list, '*': stem };
        variables.binding(automatic, () => this.#runRecipe(recipe, ifMissing));
      }
    });
  }

  #recipesFor(target: string, explicit: readonly Rule[]): Rule[] {
    const own = explicit.filter(({ recipe }) => recipe.length > 0);
    if (own.length > 0) return own[0]?.isDoubleColon ? own : own.slice(-1);
    if (this.#phony.has(target)) return [];
    const implicit = this.#patternRuleFor(target, 0);
    if (implicit) return [implicit];
    return this.#isAvailable(target) ? [] : (this.#makefile.rules.get('.DEFAULT') ?? []);
  }

  #isAvailable(name: string): boolean {
    const { rules, running, cwd } = this.#makefile;
    return rules.has(name) || this.#phony.has(name) || running.builder.look(absolute(name, cwd)).kind !== undefined;
  }

  /** The one with the shortest stem, of those whose prerequisites are there or can be made. */
  #patternRuleFor(target: string, depth: number): Rule | undefined {
    const { patternRules, running, variables } = this.#makefile;
    spendOnTasks(running, patternRules.length * 8);
    const candidates = patternRules.flatMap((rule) => {
      const folder = rule.target.includes('/') ? '' : target.slice(0, target.lastIndexOf('/') + 1);
      const stem = stemOf(rule.target, target.slice(folder.length));
      if (!stem || rule.recipe.length === 0) return [];
      // A rule that matches anything leaves alone the files that are there.
      if (rule.target === '%' && (depth > 0 || (rule.prerequisites.length === 0 && this.#isFile(target)))) return [];
      const prerequisites = rule.prerequisites.map((name) =>
        name.includes('%') ? folder + withStem(name, stem) : name,
      );
      return { ...rule, prerequisites, stem: folder + stem };
    });
    const canBeMade = (name: string): boolean =>
      this.#isAvailable(name) ||
      variables.table.has('VPATH') ||
      (depth < LONGEST_PATTERN_CHAIN && this.#patternRuleFor(name, depth + 1) !== undefined);
    return candidates.sort((a, b) => a.stem.length - b.stem.length).find((rule) => rule.prerequisites.every(canBeMade));
  }

  #isFile(name: string): boolean {
    const { running, cwd } = this.#makefile;
    return running.builder.look(absolute(name, cwd)).kind === 'file';
  }

  #runRecipe(recipe: readonly Line[], ifMissing: string | undefined): void {
    const makefile = this.#makefile;
    const commands = recipe.flatMap((line) => {
      makefile.place = line;
      return asShellCode(makefile.variables.expand(line.text))
        .split(/(?<!\\)\n/)
        .map((text) => {
          const isAlwaysRun = /^[\s@-]*\+/.test(text) || /\$[({]MAKE[)}]/.test(line.text);
          return { ...line, text: withoutPrefix(text), isAlwaysRun, isBlock: false, ifMissing };
        });
    });
    const [first] = commands;
    if (first && makefile.rules.has('.ONESHELL')) {
      const isAlwaysRun = commands.some((command) => command.isAlwaysRun);
      this.#run({ ...first, text: commands.map(({ text }) => text).join('\n'), isAlwaysRun, isBlock: true });
    } else for (const command of commands) if (command.text) this.#run(command);
  }
}
