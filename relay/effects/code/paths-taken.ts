// Keeps a script's variables right when it is not known which way the script goes.
import type { Departure } from './syntax.ts';
import { either, optionsOf, SOMETHING, type Thing } from './things.ts';

type Table = Map<string, Thing>;
type Changes = Map<Table, Map<string, Thing | undefined>>;

function note(changes: Changes, table: Table, name: string, value: Thing | undefined): void {
  const names = changes.get(table) ?? new Map<string, Thing | undefined>();
  changes.set(table, names);
  if (!names.has(name)) names.set(name, value);
}

export class PathsTaken {
  /** Set while the script is on its way out of a loop, a function or the program. */
  departure: Departure | undefined;
  /** The earlier values of what the present branch has changed. */
  #earlier: Changes | undefined;
  readonly #madeIn = new WeakMap<Table, Changes>();

  /** Whether the present code may not run at all. */
  get isInDoubt(): boolean {
    return this.#earlier !== undefined;
  }

  /** A table that a branch makes has no earlier values to go back to. */
  noteNew(table: Table): Table {
    if (this.#earlier) this.#madeIn.set(table, this.#earlier);
    return table;
  }

  set(table: Table, name: string, value: Thing): void {
    if (this.#earlier && this.#madeIn.get(table) !== this.#earlier) note(this.#earlier, table, name, table.get(name));
    table.set(name, value);
  }

  /** Runs a branch, takes its changes back, and returns them. */
  #attempt(branch: () => void): Changes {
    const outer = this.#earlier;
    const changes: Changes = new Map();
    this.#earlier = changes;
    try {
      branch();
    } finally {
      this.#earlier = outer;
    }
    for (const [table, names] of changes) {
      for (const [name, earlier] of names) {
        names.set(name, table.get(name));
        if (earlier) table.set(name, earlier);
        else table.delete(name);
      }
    }
    return changes;
  }

  /** Runs every branch from the same state. Afterwards, a variable holds whatever any of them left in it. */
  anyOf(branches: readonly (() => void)[]): void {
    const outcomes = branches.map((branch) => {
      this.departure = undefined;
      const changes = this.#attempt(branch);
      return { changes, departure: this.departure as Departure | undefined };
    });
    const lasting = outcomes.filter(({ departure }) => departure !== 'exit' && departure !== 'throw');
    const kept = lasting.length > 0 ? lasting : outcomes;
    const merged: Changes = new Map();
    for (const { changes } of kept) {
      for (const [table, names] of changes) {
        for (const name of names.keys()) {
          const values = kept.flatMap((other) => other.changes.get(table)?.get(name) ?? table.get(name) ?? []);
          note(merged, table, name, either(values));
        }
      }
    }
    for (const [table, names] of merged) for (const [name, value] of names) this.set(table, name, value ?? SOMETHING);
    // The script goes on as far as its furthest branch does.
    const order = [undefined, 'continue', 'break', 'return', 'throw', 'exit'] as const;
    this.departure = order.find((how) => outcomes.some(({ departure }) => departure === how));
  }

  perhaps(branch: () => void): void {
    this.anyOf([branch, () => {}]);
  }

  /** For what may run any number of times. A second turn sees what the first one changed. */
  repeatedly(turn: () => void, mayRepeat: boolean): void {
    let counters: [Table, string][] = [];
    const once = (): void => {
      turn();
      counters = [...(this.#earlier ?? [])].flatMap(([table, names]) =>
        [...names]
          .filter(([, earlier]) => earlier && optionsOf(earlier).some(({ kind }) => kind === 'constant'))
          .map(([name]): [Table, string] => [table, name]),
      );
    };
    this.perhaps(once);
    for (const [table, name] of counters) {
      const options = optionsOf(table.get(name) ?? SOMETHING);
      const isNumber = options.some((option) => option.kind === 'constant' && typeof option.value === 'number');
      if (isNumber) this.set(table, name, SOMETHING);
    }
    if (counters.length > 0 && mayRepeat) this.perhaps(turn);
  }
}
