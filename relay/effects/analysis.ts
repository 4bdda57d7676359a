import { isDeepStrictEqual } from 'node:util';
import { Files } from './files.ts';
import { checkLimit, FILE_LIMITS, LimitError } from './limits.ts';
import type { ScriptFile } from './script-files.ts';
import type { Scope } from './shell/scope.ts';
import { unmask } from './shell/zsh/masks.ts';
import type { Step, Via } from './step.ts';
import { StepBuilder, type StepPlace } from './step-builder.ts';
import { NONE, type Value } from './value.ts';
import type { World } from './world.ts';

/** What copying one variable costs, in characters. */
const ENTRY_COST = 16;

const nothingSpent = () => ({ characters: 0, steps: 0, paths: 0, heredocs: 0, operators: 0, words: 0, expansion: 0 });

/** The file whose code is being analysed, and how the call reached it. */
export interface Origin {
  text: string;
  via: readonly Via[];
}

/** All that is gathered and counted while one call is analysed. */
export class Analysis {
  readonly world: World;
  readonly files: Files;
  readonly steps: Step[] = [];
  /** What runs when the shell exits: its traps. */
  readonly atExit: (() => void)[] = [];
  spent = nothingSpent();
  /** Undefined for what the agent typed. */
  origin: Origin | undefined;
  /** Against globs. */
  namesTried = 0;
  /** How often a guessed value has been expanded. A word is a guess if this grows while it is expanded. */
  doubts = 0;
  /** How often a known condition has chosen a branch. */
  decisions = 0;
  /** Says from a command's steps whether it is taken to fail, to find out which later steps depend on its success. */
  fails: ((steps: readonly Step[]) => boolean) | undefined;
  #depth = 0;
  #stepsInFiles = 0;
  #lineStarts: Map<string, number[]> | undefined;

  constructor(world: World) {
    this.world = world;
    this.files = new Files(world, (cost) => this.spend('expansion', cost));
  }

  spend(limit: keyof Analysis['spent'], amount: number): void {
    this.spent[limit] += amount;
    checkLimit(limit, this.spent[limit]);
  }

  /** A change to a shell's variables or functions copies their table. */
  spendOnScope({ variables, exported, functions }: Scope, changes = 1): void {
    this.spend('expansion', (variables.size + exported.size + functions.size) * changes * ENTRY_COST);
  }

  nested<T>(work: () => T): T {
    try {
      checkLimit('nesting', ++this.#depth);
      return work();
    } finally {
      this.#depth--;
    }
  }

  get via(): readonly Via[] {
    return this.origin?.via ?? NONE;
  }

  /** For a function or a trap, which belongs to the file that defines it wherever it runs. */
  from<T>(origin: Origin | undefined, work: () => T): T {
    const before = this.origin;
    this.origin = origin;
    try {
      return work();
    } finally {
      this.origin = before;
    }
  }

  /** A file that the agent names is counted apart, so that a long script cannot take the call itself past a limit. */
  inFile<T>({ path, text, script, isAltered = false }: ScriptFile, caller: string, work: () => T): T {
    const { spent } = this;
    if (!this.origin) this.spent = nothingSpent();
    const file = { path, isChangedByCall: isAltered || this.files.isChanged(path), ...(script && { script }) };
    for (const { runs } of this.via) if (!runs.some((other) => isDeepStrictEqual(other, file))) runs.push(file);
    const via = [...this.via, { ...file, caller, line: undefined, runs: [] }];
    try {
      return this.from({ text, via }, work);
    } finally {
      this.spent = spent;
    }
  }

  /** Says which line of the present file the next steps come from. */
  atLine(line: number): void {
    const last = this.via.at(-1);
    if (!this.origin || !last || last.line === line) return;
    this.origin = { text: this.origin.text, via: this.via.with(-1, { ...last, line }) };
  }

  /** The same by offset. Code that the file only hands to `eval` or `sh -c` has no lines of its own. */
  atOffset(source: string, offset: number): void {
    if (source !== this.origin?.text) return;
    this.#lineStarts ??= new Map();
    const starts = this.#lineStarts.get(source) ?? [...source.matchAll(/\n/g)].map(({ index }) => index + 1);
    this.#lineStarts.set(source, starts);
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((starts[middle] as number) <= offset) low = middle + 1;
      else high = middle;
    }
    this.atLine(low + 1);
  }

  /** Adds a step, to be filled in. */
  open(text: string, place: StepPlace): StepBuilder {
    this.spend('steps', 1);
    if (this.origin && ++this.#stepsInFiles > FILE_LIMITS.steps) throw new LimitError('Its scripts are too long.');
    const builder = new StepBuilder(this, unmask(text), place);
    this.steps.push(builder.step);
    return builder;
  }
}

/** Where a piece of shell code runs. */
export interface Context {
  analysis: Analysis;
  scope: Scope;
  /** The code that the syntax tree's positions refer to. */
  source: string;
  stdin: Value;
  /** Whether its output goes to a pipe, a file or a substitution. Otherwise there is no need to work it out. */
  captured: boolean;
}
