// Remembers the result of a pure function together with everything that it read from its argument.
// The result is used again only if each of those reads, such as a look at the disk, still gives the same answer.
import { isDeepStrictEqual } from 'node:util';

// biome-ignore lint/suspicious/noExplicitAny: reads are replayed by name on whatever object stands in the same place.
type Anything = any;

/** The reads of one object, by property or by method and arguments. */
type Reads = Map<string, Read>;

interface Read {
  repeat(target: Anything): unknown;
  seen: unknown;
  /** Set when the answer was an object, which is compared by what was read from it in turn. */
  inner: Reads | undefined;
}

const isWatchable = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(Symbol.iterator in value);

function watch<Target extends object>(target: Target, reads: Reads): Target {
  function read(key: string, repeat: Read['repeat']): Anything {
    const known = reads.get(key);
    if (known) return known.seen;
    const value = repeat(target);
    const inner: Reads | undefined = isWatchable(value) ? new Map() : undefined;
    const seen = inner ? watch(value as object, inner) : value;
    reads.set(key, { repeat, seen, inner });
    return seen;
  }
  const readKeys = (): string[] => read('\0keys', Reflect.ownKeys);
  return new Proxy(target, {
    get(_, name) {
      if (typeof name === 'symbol') return Reflect.get(target, name);
      if (reads.has(name) || typeof Reflect.get(target, name) !== 'function') return read(name, (of) => of[name]);
      return (...args: unknown[]) => read(`${name}\0${JSON.stringify(args)}`, (of) => of[name]?.(...args));
    },
    has: (_, name) => read(`\0has ${String(name)}`, (of) => name in of),
    ownKeys: readKeys,
    getOwnPropertyDescriptor: (_, name) => readKeys() && Reflect.getOwnPropertyDescriptor(target, name),
  });
}

function stillHold(reads: Reads, target: object): boolean {
  for (const { repeat, seen, inner } of reads.values()) {
    const now = repeat(target);
    const isSame = inner ? isWatchable(now) && stillHold(inner, now) : now === seen || isDeepStrictEqual(now, seen);
    if (!isSame) return false;
  }
  return true;
}

export interface Memo<Input, Result> {
  result: Result;
  holdsFor(input: Input): boolean;
}

export function memo<Input extends object, Result>(input: Input, work: (input: Input) => Result): Memo<Input, Result> {
  const reads: Reads = new Map();
  return { result: work(watch(input, reads)), holdsFor: (other) => stillHold(reads, other) };
}
