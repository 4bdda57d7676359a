import { literal, type Value } from '../value.ts';

/** One alternative of a find expression: what it selects, and what is done with that. */
export interface Clause {
  /** Patterns of which a name must match one. */
  names: string[];
  paths: string[];
  /** The indexes of its actions among the arguments. */
  actions: number[];
  type: string | undefined;
  /** By a test that only the run can decide, such as age or size. */
  isFiltered: boolean;
  deletes: boolean;
  prints: 'paths' | 'other' | undefined;
  commands: { words: Value[]; inOwnFolder: boolean }[];
}

export interface FindExpression {
  starts: Value[];
  clauses: Clause[];
  /** The index of the expression's first word. */
  start: number;
  minDepth: number;
  maxDepth: number;
  outputFiles: string[];
}

export const filterWithValue =
  /^-(?:[acmB](?:time|min|newer)|newer\w*|size|perm|user|group|[ug]id|links|inum|samefile|i?regex|i?lname|xtype|fstype|used)$/;
export const filterAlone = /^-(?:empty|nouser|nogroup|executable|readable|writable|false)$/;

const newClause = (): Clause => ({
  names: [],
  paths: [],
  actions: [],
  type: undefined,
  isFiltered: false,
  deletes: false,
  prints: undefined,
  commands: [],
});

const acts = (clause: Clause): boolean => clause.deletes || clause.prints !== undefined || clause.commands.length > 0;

export function parseFind(args: readonly Value[]): FindExpression {
  let at = 0;
  const peek = (): string => args[at]?.text ?? '';
  const take = (): string => args[at++]?.text ?? '';
  while (/^-(?:[HLPEXdsx]+|O\d|-)$/.test(peek())) at++;
  const first = at;
  while (at < args.length && !/^(?:-.|[(!]$)/.test(peek())) at++;
  const starts = at > first ? args.slice(first, at) : [literal('.')];
  const start = at;
  const outputFiles: string[] = [];
  const clauses: Clause[] = [];
  let clause = newClause();
  let maxDepth = Number.POSITIVE_INFINITY;
  let minDepth = 0;
  let prunes = false;
  let negatesNext = false;
  /** For each open bracket, whether it is negated. */
  const brackets: boolean[] = [];

  const takeCommand = (): Value[] => {
    const from = at;
    while (at < args.length && peek() !== ';' && !(peek() === '+' && args[at - 1]?.text.includes('{}'))) at++;
    return args.slice(from, at++);
  };
  const addPattern = (list: string[], isNegated: boolean): void => {
    const ignoresCase = args[at - 1]?.text.startsWith('-i');
    const pattern = take();
    const spellings = new Set([pattern, ignoresCase ? pattern.toLowerCase() : pattern]);
    // Leaving a few out is not a filter.
    if (!isNegated && pattern !== '*') list.push(...spellings);
  };

  while (at < args.length) {
    const word = take();
    const isNegated: boolean = negatesNext !== (brackets.at(-1) ?? false);
    negatesNext = (word === '!' || word === '-not') && !negatesNext;
    if (/^-(?:delete|print0?|(?:exec|ok)(?:dir)?)$/.test(word)) clause.actions.push(at - 1);
    if (word === '(') brackets.push(isNegated);
    else if (word === ')') brackets.pop();
    else if (word === '-o' || word === '-or' || word === ',') {
      if (brackets.length > 0) continue;
      if (!prunes || acts(clause)) clauses.push(clause);
      clause = newClause();
      prunes = false;
    } else if (word === '-name' || word === '-iname') addPattern(clause.names, isNegated);
    else if (/^-i?(?:path|wholename)$/.test(word)) addPattern(clause.paths, isNegated);
    else if (word === '-type') {
      const type = take();
      if (isNegated) continue;
      if (type === 'f' || type === 'd') clause.type = type;
      else clause.isFiltered = true;
    } else if (word === '-maxdepth') maxDepth = Number(take());
    else if (word === '-mindepth') minDepth = Number(take());
    else if (word === '-prune') prunes = true;
    else if (word === '-delete') clause.deletes = true;
    else if (word === '-print' || word === '-print0') clause.prints = 'paths';
    else if (word === '-printf' || word === '-ls') {
      clause.prints = 'other';
      if (word === '-printf') at++;
    } else if (/^-f(?:print[0f]?|ls)$/.test(word)) outputFiles.push(take());
    else if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      clause.commands.push({ words: takeCommand(), inOwnFolder: word.endsWith('dir') });
    } else if (filterWithValue.test(word) || filterAlone.test(word)) {
      clause.isFiltered = true;
      if (filterWithValue.test(word)) at++;
    }
  }
  clauses.push(clause);
  if (!clauses.some(acts)) for (const each of clauses) each.prints = 'paths';
  return { starts, clauses, start, minDepth, maxDepth, outputFiles };
}
