// What earlier steps of a call have changed for later ones, other than files: branches, remotes, the kube context.
import { isWithin } from '../base/paths.ts';
import { UNKNOWN } from '../base/unknown.ts';
import { checkLimit } from './limits.ts';
import type { World } from './world.ts';

/** A fact has several values when it depends on which way a condition went. Undefined is "as it was before the call". */
type Values = readonly (string | undefined)[];
type State = ReadonlyMap<string, Values>;

const BRANCH = 'branch ';
const MOST_VALUES = 16;
const UNCHANGED: Values = [undefined];

export class LineFacts {
  readonly #world: World;
  /** Replaced and never changed, so that a condition can go back to it. */
  #state: State = new Map();

  constructor(world: World) {
    this.#world = world;
  }

  set(name: string, ...values: string[]): void {
    checkLimit('variables', this.#state.size);
    this.#state = new Map(this.#state).set(name, values);
  }

  /** The values that a fact may have. `before` gives those that it has if the call has not changed it. */
  get(name: string, before: () => readonly string[] = () => []): string[] {
    return [...new Set((this.#state.get(name) ?? UNCHANGED).flatMap((value) => value ?? before()))];
  }

  /** The rest of each name that starts with the prefix. */
  namesAfter(prefix: string): string[] {
    return [...this.#state.keys()].filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  }

  /** For a condition, which starts each branch from the same facts. */
  get state(): State {
    return this.#state;
  }

  /** From now on, what any of these states holds may hold. */
  merge(states: readonly State[]): void {
    const outcomes = new Set(states);
    this.#state = states[0] ?? this.#state;
    if (outcomes.size < 2) return;
    const all = [...outcomes];
    const valuesOf = (name: string): Values =>
      [...new Set(all.flatMap((state) => state.get(name) ?? UNCHANGED))].slice(0, MOST_VALUES);
    const names = new Set(all.flatMap((state) => [...state.keys()]));
    this.#state = new Map([...names].map((name) => [name, valuesOf(name)]));
  }

  /** The top of the worktree that holds a folder, counting those that the call has made. */
  worktreeOf(folder: string): string | undefined {
    const onDisk = folder[0] === '/' ? this.#world.repository(folder)?.root : undefined;
    const made = this.namesAfter(BRANCH).filter((root) => isWithin(folder, root));
    return [...made, ...(onDisk ? [onDisk] : [])].sort((a, b) => b.length - a.length)[0];
  }

  setBranch(worktree: string, ...branches: string[]): void {
    this.set(BRANCH + worktree, ...branches);
  }

  /** Undefined while the call has not changed the branch there. */
  branchesAt(folder: string): string[] | undefined {
    const root = this.#state.size > 0 ? this.worktreeOf(folder) : undefined;
    if (root === undefined || !this.#state.has(BRANCH + root)) return undefined;
    return this.get(BRANCH + root, () => [this.#world.repository(folder)?.branch ?? UNKNOWN]);
  }
}
