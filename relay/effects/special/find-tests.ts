// Decides what a find expression does with one entry. Tests of age, owner and the like may go either way.
import { compilePattern } from '../shell/pattern.ts';
import type { FoundEntry, Search } from '../step.ts';
import { baseName, hasMark } from '../value.ts';
import type { Disk } from '../world.ts';
import { filterAlone, filterWithValue } from './find-expression.ts';

/** Undefined is "either". */
type Truth = boolean | undefined;

interface Visit {
  entry: FoundEntry;
  spelt: string;
  disk: Disk | undefined;
  /** The indexes of the actions that may run. */
  reached: number[];
  isPruned: boolean;
}

/** `isSure` says that the test is reached whichever way the undecided ones go. */
type Test = (visit: Visit, isSure: boolean) => Truth;

const either: Test = () => undefined;
const always: Test = () => true;
const MOST_NESTING = 64;
const KINDS: Readonly<Record<string, string>> = { file: 'f', directory: 'd', symlink: 'l' };

/** Runs tests in order until one gives `decisive`: false for `-a`, true for `-o`. */
const series =
  (tests: readonly Test[], decisive: boolean): Test =>
  (visit, isSure) => {
    let isOpen = false;
    for (const test of tests) {
      const truth = test(visit, isSure && !isOpen);
      if (truth === decisive) return decisive;
      isOpen ||= truth === undefined;
    }
    return isOpen ? undefined : !decisive;
  };

function patternTest(word: string, pattern: string): Test {
  if (hasMark(pattern)) return () => false;
  const fold = (text: string): string => (word[1] === 'i' ? text.toLowerCase() : text);
  const matches = compilePattern(fold(pattern));
  const isName = /^-i?name$/.test(word);
  return ({ spelt }) => matches(fold(isName ? baseName(spelt) : spelt));
}

/** A regex is not run, since find has many dialects. The endings that it asks for are enough to rule most names out. */
export function endingsOf(regex: string): string[] | undefined {
  const [, one, several] = /\\\.(?:(\w+)|\\?\(((?:\w|\\?\|)+)\\?\))\$?$/.exec(regex.slice(-256)) ?? [];
  const hasOtherChoices = regex.replace(several ?? '', '').includes('|');
  return hasOtherChoices ? undefined : (one ?? several)?.split(/\\?\|/).map((ending) => `.${ending.toLowerCase()}`);
}

function regexTest(regex: string): Test {
  const endings = endingsOf(regex);
  if (!endings) return either;
  const isWhole = /^\.[*+]\\\./.test(regex);
  return ({ spelt }) => endings.some((ending) => spelt.toLowerCase().endsWith(ending)) && (isWhole || undefined);
}

const isEmpty: Test = ({ entry: { path, kind }, disk }) =>
  disk && (kind === 'directory' ? disk.list(path).length === 0 : disk.readText(path, 0) === '');

const UNITS: Readonly<Record<string, number>> = { c: 1, w: 2, b: 512, k: 2 ** 10, M: 2 ** 20, G: 2 ** 30 };

function sizeTest(size: string): Test {
  const [, sign, count, unit] = /^([+-]?)(\d+)([cwbkMG]?)$/.exec(size) ?? [];
  if (!count) return either;
  const wanted = sign === '+' ? 1 : sign === '-' ? -1 : 0;
  return ({ entry, disk }) => {
    const bytes = disk?.size?.(entry.path);
    if (bytes === undefined) return undefined;
    return Math.sign(Math.ceil(bytes / (UNITS[unit || 'b'] as number)) - Number(count)) === wanted;
  };
}

function compile(words: readonly string[], start: number): Test {
  let at = start;
  const take = (): string => words[at++] ?? '';

  function action(index: number, truth: Truth): Test {
    return (visit) => {
      visit.reached.push(index);
      return truth;
    };
  }

  function primary(depth: number): Test {
    const index = at;
    const word = take();
    if (depth > MOST_NESTING) return either;
    if (word === '!' || word === '-not') {
      const test = primary(depth + 1);
      return (visit, isSure) => {
        const truth = test(visit, isSure);
        return truth === undefined ? truth : !truth;
      };
    }
    if (word === '(') {
      const test = alternatives(depth + 1);
      at++;
      return test;
    }
    if (/^-i?(?:name|path|wholename)$/.test(word)) return patternTest(word, take());
    if (/^-i?regex$/.test(word)) return regexTest(take());
    if (word === '-size') return sizeTest(take());
    if (word === '-empty') return isEmpty;
    if (word === '-false') return () => false;
    if (word === '-type' || word === '-xtype') {
      const types = take();
      return ({ entry }) => types.includes(KINDS[entry.kind ?? ''] ?? '?');
    }
    if (word === '-prune') {
      return (visit, isSure) => {
        visit.isPruned ||= isSure;
        return true;
      };
    }
    if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      while (at < words.length && words[at] !== ';' && !(words[at] === '+' && words[at - 1]?.includes('{}'))) at++;
      return action(index, take() === '+' || undefined);
    }
    if (/^-(?:delete|print0?|ls)$/.test(word)) return action(index, true);
    if (/^-(?:m(?:ax|in)depth|regextype|f?printf|fprint0?|fls)$/.test(word)) at += word === '-fprintf' ? 2 : 1;
    if (filterWithValue.test(word)) at++;
    return filterWithValue.test(word) || filterAlone.test(word) ? either : always;
  }

  function alternatives(depth: number): Test {
    const groups: Test[][] = [[]];
    while (at < words.length && (words[at] !== ')' || depth === 0)) {
      if (words[at] === '-o' || words[at] === '-or') groups.push([]);
      groups.at(-1)?.push(primary(depth));
    }
    return series(
      groups.map((tests) => series(tests, false)),
      true,
    );
  }

  return alternatives(0);
}

export interface FindSearch {
  words: readonly string[];
  /** The index of the expression's first word. */
  start: number;
  /** The indexes of the actions that matter. With none, find prints whatever passes. */
  actions: readonly number[];
  minDepth: number;
  maxDepth: number;
}

/** What reaches the actions, beneath a folder that is spelt with its final slash. */
export function findSearch(folder: string, find: FindSearch): Pick<Search, 'takes' | 'enters'> {
  const { words, start, actions, minDepth, maxDepth } = find;
  let test: Test | undefined;
  // With these, find visits a folder's entries first, so `-prune` has no effect.
  const isDepthFirst = words.includes('-delete') || words.includes('-depth');
  const mayPrune = !isDepthFirst && words.includes('-prune');
  const depthOf = (relative: string): number => relative.split('/').length;
  function visit(entry: FoundEntry, disk?: Disk): Visit & { passes: boolean } {
    test ??= compile(words, start);
    const state = { entry, spelt: folder + entry.relative, disk, reached: [], isPruned: false, passes: false };
    state.passes = test(state, true) !== false;
    return state;
  }
  return {
    takes(entry, disk) {
      if (minDepth > 1 && depthOf(entry.relative) < minDepth) return false;
      const { reached, passes } = visit(entry, disk);
      return actions.length === 0 ? passes : reached.some((index) => actions.includes(index));
    },
    enters(entry) {
      const depth = depthOf(entry.relative);
      return depth < maxDepth && !(mayPrune && depth >= minDepth && visit(entry).isPruned);
    },
  };
}
