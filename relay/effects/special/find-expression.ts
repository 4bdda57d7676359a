import { literal, type Value } from '../value.ts';

/** One alternative of a find expression: what it selects, and what is done with that. */
export interface Clause {
  /** Patterns of which a name must match one. */
  names: string[];
  paths: string[];
  /** Patterns of the names and paths that are negated or pruned. Leaving a few out is not a filter. */
  excluded: string[];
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
  maxDepth: number;
  outputFiles: string[];
}

const filterWithValue =
  /^-(?:[acmB](?:time|min|newer)|newer\w*|size|perm|user|group|[ug]id|links|inum|samefile|i?regex|i?lname|xtype|fstype|used)$/;
const filterAlone = /^-(?:empty|nouser|nogroup|executable|readable|writable|false)$/;

const newClause = (excluded: string[]): Clause => ({
  names: [],
  paths: [],
  excluded,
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
  const excluded: string[] = [];
  const outputFiles: string[] = [];
  const clauses: Clause[] = [];
  let clause = newClause(excluded);
  let maxDepth = Number.POSITIVE_INFINITY;
  let prunes = false;
  let negatesNext = false;
  /** For each open bracket, whether it is negated. */
  const brackets: boolean[] = [];

  const takeCommand = (): Value[] => {
    const start = at;
    while (at < args.length && peek() !== ';' && !(peek() === '+' && args[at - 1]?.text.includes('{}'))) at++;
    return args.slice(start, at++);
  };
  const addPattern = (list: string[], isNegated: boolean): void => {
    const ignoresCase = args[at - 1]?.text.startsWith('-i');
    const pattern = take();
    const spellings = new Set([pattern, ignoresCase ? pattern.toLowerCase() : pattern]);
    if (isNegated) excluded.push(...spellings);
    else if (pattern !== '*') list.push(...spellings);
  };

  while (at < args.length) {
    const word = take();
    const isNegated: boolean = negatesNext !== (brackets.at(-1) ?? false);
    negatesNext = (word === '!' || word === '-not') && !negatesNext;
    if (word === '(') brackets.push(isNegated);
    else if (word === ')') brackets.pop();
    else if (word === '-o' || word === '-or' || word === ',') {
      if (brackets.length > 0) continue;
      if (prunes && !acts(clause)) for (const pattern of [...clause.names, ...clause.paths]) excluded.push(pattern);
      else clauses.push(clause);
      clause = newClause(excluded);
      prunes = false;
    } else if (word === '-name' || word === '-iname') addPattern(clause.names, isNegated);
    else if (/^-i?(?:path|wholename)$/.test(word)) addPattern(clause.paths, isNegated);
    else if (word === '-type') {
      const type = take();
      if (isNegated) continue;
      if (type === 'f' || type === 'd') clause.type = type;
      else clause.isFiltered = true;
    } else if (word === '-maxdepth') maxDepth = Number(take());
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
  return { starts, clauses, maxDepth, outputFiles };
}
