// Turns Python into the shared syntax. Lezer's tree is a flat run of keywords, punctuation and operands at each level.
import type { TreeCursor } from '@lezer/common';
import {
  ANYTHING,
  block,
  type Entry,
  hideMarks,
  NOTHING,
  named,
  operation,
  type Parameter,
  type Parsed,
  property,
  type Syntax,
  showMarks,
  valueSyntax,
} from '../syntax.ts';
import { loadLezerPython } from './packages.ts';

interface Node {
  type: string;
  start: number;
  end: number;
  text: string;
  children: Node[];
}

const ESCAPES: Readonly<Record<string, string>> = {
  n: '\n',
  t: '\t',
  r: '\r',
  '\n': '',
  '\\': '\\',
  "'": "'",
  '"': '"',
};
const SYNONYMS: Readonly<Record<string, string>> = { is: '==', 'is not': '!=' };

/** Valid Python that the grammar lacks, by the text up to the error and the text from it on. */
const GAPS: readonly (readonly [before: RegExp, after: RegExp])[] = [
  [/\byield\s*$/, /^/],
  [/\d\.\s*$/, /^/],
  [/\bwith\b.*\bas\b.*$/, /^.*:/],
  [/\blambda\b[^:]*$/, /^[^:]*:/],
  [/(?:\bin|\[|,)\s*\*?$/, /^\s*\*|^\w+[,\]:]/],
  [/^\s*(?:@|case\b|match\b).*$/, /^/],
];

function isGap(code: string, at: number): boolean {
  const before =
    code
      .slice(Math.max(0, at - 200), at)
      .trimEnd()
      .split('\n')
      .at(-1) ?? '';
  const after = code.slice(at, at + 200);
  return GAPS.some(([left, right]) => left.test(before) && right.test(after));
}

function readTree(cursor: TreeCursor, code: string, errors: number[]): Node {
  const { name: type, from: start, to: end } = cursor;
  if (cursor.type.isError) errors.push(start);
  const children: Node[] = [];
  if (cursor.firstChild()) {
    do {
      const child = readTree(cursor, code, errors);
      if (child.type !== 'Comment' && child.end > child.start) children.push(child);
    } while (cursor.nextSibling());
    cursor.parent();
  }
  return { type, start, end, text: code.slice(start, end), children };
}

function splitAt(nodes: readonly Node[], type: string): Node[][] {
  const groups: Node[][] = [[]];
  for (const node of nodes) {
    if (node.type === type) groups.push([]);
    else groups.at(-1)?.push(node);
  }
  return groups;
}

const commaSeparated = (nodes: readonly Node[]): Node[][] => splitAt(nodes, ',').filter((group) => group.length > 0);
const inner = (node: Node | undefined): Node[] => node?.children.slice(1, -1) ?? [];
const child = (node: Node, type: string): Node | undefined => node.children.find((other) => other.type === type);
const assign = (target: Syntax, value: Syntax): Syntax => ({ is: 'assign', target, value });
const spelling = (nodes: readonly Node[]): string => nodes.map(({ text }) => text).join('');
const call = ({ start, end }: Node, callee: Syntax, args: Syntax[], keywords: Entry[] = []): Syntax => ({
  is: 'call',
  callee,
  args,
  keywords,
  start,
  end,
});

function item([first, second]: readonly Node[]): Syntax {
  return first?.text === '*' ? { is: 'spread', value: lower(second) } : lower(first);
}

/** One expression, or the tuple that commas make of several. */
const expressions = (nodes: readonly Node[]): Syntax =>
  nodes.some(({ type }) => type === ',') ? { is: 'list', items: commaSeparated(nodes).map(item) } : item(nodes);

function unescaped(text: string): string {
  return text.replace(/\\(x[\da-f]{2}|u[\da-f]{4}|[0-7]{1,3}|.)/gis, (whole, code: string) => {
    if (/^[0-7]/.test(code)) return String.fromCharCode(Number.parseInt(code, 8));
    return code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? whole);
  });
}

function lowerString({ text, start, children }: Node): Syntax {
  const [opening = '', prefix = '', quote = ''] = /^(\w*)('''|"""|'|")/.exec(text) ?? [];
  const literal = (from: number, to: number): Syntax => {
    const raw = /f/i.test(prefix) ? text.slice(from, to).replace(/([{}])\1/g, '$1') : text.slice(from, to);
    return valueSyntax(showMarks(/r/i.test(prefix) ? raw : unescaped(raw)));
  };
  const parts: Syntax[] = [];
  let at = opening.length;
  for (const field of children.filter(({ type }) => type === 'FormatReplacement')) {
    const value = lower(field.children[1]);
    const isQuoted = child(field, 'FormatConversion')?.text === '!r';
    parts.push(literal(at, field.start - start));
    if (isQuoted) parts.push(valueSyntax("'"), value, valueSyntax("'"));
    else parts.push(child(field, 'FormatSpec') ? operation('formatted', value) : value);
    at = field.end - start;
  }
  const rest = literal(at, text.length - quote.length);
  return parts.length === 0 ? rest : { is: 'template', parts: [...parts, rest] };
}

/** A comprehension is a generator that is called at once. */
function comprehension(node: Node, nodes: readonly Node[]): Syntax {
  const clauses: Node[][] = [[]];
  for (const part of nodes) {
    if (part.type === 'for' || part.type === 'if') clauses.push([part]);
    else if (part.type !== 'async') clauses.at(-1)?.push(part);
  }
  const pair = splitAt(clauses.shift() ?? [], ':').map(item);
  const body = clauses.reduceRight<Syntax>(
    (rest, [keyword, ...parts]) => {
      if (keyword?.type === 'if') return { is: 'if', test: item(parts), yes: rest, no: NOTHING };
      const [target = [], source = []] = splitAt(parts, 'in');
      return { is: 'each', target: expressions(target), source: item(source), body: rest };
    },
    { is: 'yield', value: pair.length > 1 ? { is: 'list', items: pair } : (pair[0] ?? ANYTHING) },
  );
  const start: Syntax = { is: 'yield', value: { is: 'spread', value: { is: 'list', items: [] } } };
  const items = call(node, { is: 'function', name: '', parameters: [], body: block([start, body]), role: 'plain' }, []);
  return pair.length > 1 ? call(node, named('dict'), [items]) : items;
}

function lowerCall(node: Node, callee: Syntax, list: Node | undefined): Syntax {
  if (callee.is === 'name' && callee.name === 'super') return callee;
  if (list && child(list, 'for')) return call(node, callee, [comprehension(list, inner(list))]);
  const args: Syntax[] = [];
  const keywords: Entry[] = [];
  for (const group of commaSeparated(inner(list))) {
    const [first, second, third] = group;
    if (first?.text === '**') keywords.push([undefined, lower(second)]);
    else if (second?.text === '=') keywords.push([valueSyntax(first?.text ?? ''), lower(third)]);
    else args.push(second?.text === ':=' ? assign(lower(first), lower(third)) : item(group));
  }
  return call(node, callee, args, keywords);
}

function parametersOf(nodes: readonly Node[]): Parameter[] {
  return commaSeparated(nodes).flatMap((group): Parameter[] => {
    const [declared = [], fallback] = splitAt(group, 'AssignOp');
    const name = declared.find(({ type }) => type === 'VariableName');
    const target = lower(name);
    if (group[0]?.text === '*') return [{ target, gathers: 'arguments' }];
    if (group[0]?.text === '**') return [{ target, gathers: 'keywords' }];
    return name ? [{ target: fallback ? { is: 'default', target, value: item(fallback) } : target }] : [];
  });
}

function lowerDefinition(node: Node, decorators: readonly Node[] = []): Syntax {
  const name = child(node, 'VariableName')?.text ?? '';
  const body = lower(child(node, 'Body'));
  const has = (pattern: RegExp): boolean => decorators.some(({ text }) => pattern.test(text));
  if (has(/^@\w+\.(?:setter|deleter)\b/)) return NOTHING;
  const role = has(/^@staticmethod\b/) ? 'plain' : has(/^@(?:\w+\.)?(?:cached_)?property\b/) ? 'getter' : undefined;
  const value: Syntax =
    node.type === 'ClassDefinition'
      ? {
          is: 'class',
          parents: commaSeparated(inner(child(node, 'ArgList')))
            .filter((group) => group.length === 1)
            .map(item),
          body,
        }
      : { is: 'function', name, parameters: parametersOf(inner(child(node, 'ParamList'))), body, role };
  const applied = decorators.map((decorator) => {
    const [first, ...rest] = decorator.children.filter(({ type }) => type === 'VariableName');
    const callee = rest.reduce((object, { text }) => property(object, text), lower(first));
    const list = child(decorator, 'ArgList');
    return list ? lowerCall(decorator, callee, list) : callee;
  });
  return assign(named(name), applied.length > 0 ? { is: 'decorated', decorators: applied, value } : value);
}

function lowerImport({ children, start }: Node): Syntax {
  const [from = [], names = []] = splitAt(children, 'import');
  const importOf = (module: string): Syntax => ({ is: 'import', module, start });
  const groups = commaSeparated(names.filter(({ type }) => type !== '(' && type !== ')'));
  return block(
    groups.map((group) => {
      const [path = [], [alias] = []] = splitAt(group, 'as');
      const name = spelling(path);
      if (from.length > 0) {
        const module = importOf(spelling(from.slice(1)));
        return name === '*'
          ? operation('import all', module)
          : assign(named(alias?.text ?? name), property(module, name));
      }
      const top = path[0]?.text ?? '';
      return alias
        ? assign(named(alias.text), importOf(name))
        : block([importOf(name), assign(named(top), importOf(top))]);
    }),
  );
}

/** The parts of a compound statement: each is a keyword, what follows it, and a body. */
function clausesOf({ children }: Node): { keyword: string; head: Node[]; body: Syntax }[] {
  const bodies = children.filter(({ type }) => type === 'Body');
  const heads = splitAt(children[0]?.type === 'async' ? children.slice(1) : children, 'Body');
  return bodies.map((body, index) => {
    const [keyword, ...head] = heads[index] ?? [];
    return { keyword: keyword?.type ?? '', head, body: lower(body) };
  });
}

function lowerLoop(node: Node): Syntax {
  const [{ keyword, head, body } = { keyword: '', head: [], body: NOTHING }, otherwise] = clausesOf(node);
  const [target = [], source = []] = splitAt(head, 'in');
  const loop: Syntax =
    keyword === 'for'
      ? { is: 'each', target: expressions(target), source: expressions(source), body }
      : { is: 'while', test: item(head), body, step: NOTHING };
  return otherwise ? block([loop, { is: 'if', test: ANYTHING, yes: otherwise.body, no: NOTHING }]) : loop;
}

function lowerTry(node: Node): Syntax {
  const clauses = clausesOf(node);
  const bodies = (...keywords: string[]): Syntax[] =>
    clauses.filter(({ keyword }) => keywords.includes(keyword)).map(({ body }) => body);
  return { is: 'try', body: block(bodies('try', 'else')), handlers: bodies('except'), last: block(bodies('finally')) };
}

function lowerWith(node: Node): Syntax {
  const [{ head, body } = { head: [], body: NOTHING }] = clausesOf(node);
  const entered = commaSeparated(head.filter(({ type }) => type !== '(' && type !== ')')).map((group) => {
    const [value = [], target] = splitAt(group, 'as');
    return target ? assign(item(target), item(value)) : item(value);
  });
  // A context manager can swallow an exception, as `suppress` does.
  return block([
    ...entered,
    /suppress|[rR]aises/.test(spelling(head)) ? { is: 'try', body, handlers: [NOTHING], last: NOTHING } : body,
  ]);
}

function lowerMatch(node: Node): Syntax {
  const subject = named('match');
  const test = (pattern: Node | undefined): Syntax => {
    if (pattern?.type === 'LiteralPattern') return operation('==', subject, lower(pattern.children[0]));
    if (pattern?.type === 'CapturePattern') return block([assign(named(pattern.text), subject), valueSyntax(true)]);
    if (pattern?.type !== 'OrPattern') return ANYTHING;
    return splitAt(pattern.children, 'LogicOp')
      .map(([one]) => test(one))
      .reduce((left, right) => operation('or', left, right));
  };
  const clauses = child(node, 'MatchBody')?.children.filter(({ type }) => type === 'MatchClause') ?? [];
  const chain = clauses.reduceRight<Syntax>((no, clause) => {
    const guard = child(clause, 'Guard');
    const matches = child(clause, ',') ? ANYTHING : test(clause.children[1]);
    const yes = lower(child(clause, 'Body'));
    return { is: 'if', test: guard ? operation('and', matches, lower(guard.children[1])) : matches, yes, no };
  }, NOTHING);
  return block([assign(subject, lower(node.children[1])), chain]);
}

function lowerMember(node: Node): Syntax {
  const object = lower(node.children[0]);
  const name = child(node, 'PropertyName');
  if (name) return property(object, name.text);
  const parts = inner(child(node, 'Subscript'));
  const slice = parts.find(({ type }) => type === 'Slice');
  if (!slice) return { is: 'member', object, key: expressions(parts), isIndex: true };
  return call(node, property(object, 'slice'), splitAt(slice.children, ':').map(item));
}

function lowerBinary({ children }: Node): Syntax {
  const spelt = children
    .slice(1, -1)
    .map(({ text }) => text)
    .join(' ');
  const operands = [lower(children[0]), lower(children.at(-1))];
  // `a < b < c` does not compare the result of `a < b`.
  const isChain = children[1]?.type === 'CompareOp' && children[0]?.children[1]?.type === 'CompareOp';
  if (spelt === 'not in') return operation('not', operation('in', ...operands));
  return operation(isChain ? 'unknown' : (SYNONYMS[spelt] ?? spelt), ...operands);
}

function lower(node: Node | undefined): Syntax {
  if (!node) return NOTHING;
  const { children, text } = node;
  const [first, second, third] = children;
  switch (node.type) {
    case 'VariableName':
      return named(text);
    case 'Number':
      return Number.isNaN(Number(text)) ? ANYTHING : valueSyntax(Number(text));
    case 'Boolean':
      return valueSyntax(text === 'True');
    case 'None':
      return NOTHING;
    case 'String':
    case 'FormatString':
      return lowerString(node);
    case 'ContinuedString':
      return { is: 'template', parts: children.map(lower) };
    case 'ParenthesizedExpression':
      return item(inner(node));
    case 'TupleExpression':
    case 'ArrayExpression':
    case 'SetExpression':
      return { is: 'list', items: commaSeparated(inner(node)).map(item) };
    case 'DictionaryExpression':
      return {
        is: 'object',
        entries: commaSeparated(inner(node)).map((group) => [
          group[0]?.text === '**' ? undefined : lower(group[0]),
          lower(group.at(-1)),
        ]),
      };
    case 'ComprehensionExpression':
    case 'ArrayComprehensionExpression':
    case 'SetComprehensionExpression':
    case 'DictionaryComprehensionExpression':
      return comprehension(node, inner(node));
    case 'CallExpression':
      return lowerCall(node, lower(first), second);
    case 'MemberExpression':
      return lowerMember(node);
    case 'BinaryExpression':
      return lowerBinary(node);
    case 'UnaryExpression':
      return operation(first?.text ?? '', lower(second));
    case 'AwaitExpression':
      return lower(second);
    case 'ConditionalExpression':
      return { is: 'if', test: lower(third), yes: lower(first), no: lower(children[4]) };
    case 'NamedExpression':
      return assign(lower(first), lower(third));
    case 'LambdaExpression': {
      const body: Syntax = { is: 'leave', how: 'return', value: lower(children.at(-1)) };
      return { is: 'function', name: '', parameters: parametersOf(child(node, 'ParamList')?.children ?? []), body };
    }
    case 'YieldStatement':
    case 'YieldExpression':
      return {
        is: 'yield',
        value: second?.type === 'from' ? { is: 'spread', value: lower(third) } : expressions(children.slice(1)),
      };
    case 'ExpressionStatement':
      return expressions(children);
    case 'AssignStatement': {
      const sides = splitAt(
        children.filter(({ type }) => type !== 'TypeDef'),
        'AssignOp',
      ).map(expressions);
      return (sides.length > 1 ? sides : [...sides, ANYTHING]).reduceRight((value, target) => assign(target, value));
    }
    case 'UpdateStatement':
      return assign(
        lower(first),
        operation(second?.text.slice(0, -1) ?? '', lower(first), expressions(children.slice(2))),
      );
    case 'ReturnStatement':
      return { is: 'leave', how: 'return', value: expressions(children.slice(1)) };
    case 'RaiseStatement':
      return { is: 'leave', how: 'throw', value: lower(second) };
    case 'BreakStatement':
    case 'ContinueStatement':
      return { is: 'leave', how: node.type === 'BreakStatement' ? 'break' : 'continue', value: NOTHING };
    case 'ScopeStatement':
      return { is: 'outer', names: commaSeparated(children.slice(1)).map(spelling) };
    case 'ImportStatement':
      return lowerImport(node);
    case 'IfStatement':
      return clausesOf(node).reduceRight<Syntax>(
        (no, { keyword, head, body }) => (keyword === 'else' ? body : { is: 'if', test: item(head), yes: body, no }),
        NOTHING,
      );
    case 'ForStatement':
    case 'WhileStatement':
      return lowerLoop(node);
    case 'TryStatement':
      return lowerTry(node);
    case 'WithStatement':
      return lowerWith(node);
    case 'MatchStatement':
      return lowerMatch(node);
    case 'FunctionDefinition':
    case 'ClassDefinition':
      return lowerDefinition(node);
    case 'DecoratedStatement':
      return lowerDefinition(children.at(-1) ?? node, children.slice(0, -1));
    case 'Body':
    case 'StatementGroup':
      return block(children.filter(({ type }) => type !== ':' && type !== ';').map(lower));
    default:
      return operation('unknown', ...children.map(lower));
  }
}

export function parsePython(source: string): Parsed {
  const code = hideMarks(source).replace(/^\ufeff/, '\n');
  const errors: number[] = [];
  const cursor = loadLezerPython().parser.parse(`${code}\n`).cursor();
  // Only one statement's nodes are kept at a time, since they take far more memory than the syntax does.
  const statements: Syntax[] = [];
  for (let hasMore = cursor.firstChild(); hasMore; hasMore = cursor.nextSibling())
    statements.push(lower(readTree(cursor, code, errors)));
  return { body: block(statements), source, isWhole: errors.every((at) => isGap(code, at)) };
}
