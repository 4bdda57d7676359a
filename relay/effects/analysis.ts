import { Files } from './files.ts';
import { checkLimit } from './limits.ts';
import type { Scope } from './shell/scope.ts';
import type { Step } from './step.ts';
import { StepBuilder } from './step-builder.ts';
import type { Value } from './value.ts';
import type { World } from './world.ts';

/** What copying one variable costs, in characters. */
const ENTRY_COST = 16;

/** All that is gathered and counted while one call is analysed. */
export class Analysis {
  readonly world: World;
  readonly files: Files;
  readonly steps: Step[] = [];
  /** What runs when the shell exits: its traps. */
  readonly atExit: (() => void)[] = [];
  readonly spent = { characters: 0, steps: 0, paths: 0, heredocs: 0, operators: 0, words: 0, expansion: 0 };
  /** Against globs. */
  namesTried = 0;
  #depth = 0;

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
    checkLimit('nesting', ++this.#depth);
    const result = work();
    this.#depth--;
    return result;
  }

  /** Adds a step, to be filled in. */
  open(text: string, place: Pick<Scope, 'cwd' | 'elsewhere'>): StepBuilder {
    this.spend('steps', 1);
    const builder = new StepBuilder(this, text, place);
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
