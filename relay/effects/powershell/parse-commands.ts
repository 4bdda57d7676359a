// Pipelines, and commands with their arguments and redirects.
import { NUMBER, parseExpression, parsePrimary } from './parse-expressions.ts';
import { parseWord, STRING_START, text, VARIABLE, WORD_END } from './parse-strings.ts';
import type { Scanner } from './scanner.ts';
import type { Argument, Command, Node, Redirect, Stage } from './syntax.ts';

const COMMAND_END = /[\n;|&)}]|$/y;
const FLAG = /[-–—][a-z_?][\w-]*(?::|(?=[\s;|&(){},]|$))/iy;

/** `$a.Name` is an expression, and `$a\b` is a word. */
function startsValue(scanner: Scanner): boolean {
  if (scanner.sees(/[$@]?\(|@?\{/y) || scanner.sees(STRING_START)) return true;
  const { at } = scanner;
  const isValue = !!scanner.take(VARIABLE) && (scanner.sees(WORD_END) || scanner.sees(/\.[a-z_$'"]|\[|::|>/iy));
  scanner.at = at;
  return isValue;
}

export const parseOperand = (scanner: Scanner): Node =>
  startsValue(scanner) ? parsePrimary(scanner) : parseWord(scanner);

function parseOperands(scanner: Scanner): Node {
  const items = [parseOperand(scanner)];
  let isOneWord = true;
  for (let end = scanner.at; ; end = scanner.at) {
    if (!scanner.blanks().take(',')) {
      scanner.at = end;
      return items.length > 1 ? { type: 'list', items, isOneWord } : (items[0] as Node);
    }
    isOneWord &&= scanner.lines().at === end + 1;
    items.push(parseOperand(scanner.lines()));
  }
}

function takeRedirect(scanner: Scanner, redirects: Redirect[]): boolean {
  if (scanner.take(/[1-6*]>&[12]/y)) return true;
  const operator = scanner.take(/[1-6*]?>>?/y);
  if (!operator) return false;
  const stream = operator[0] === '>' ? '1' : operator.charAt(0);
  redirects.push({ stream, appends: operator.endsWith('>>'), target: parseOperand(scanner.blanks()) });
  return true;
}

function parseArguments(scanner: Scanner): Argument[] {
  // After `--%`, the rest of the line goes to the program as it stands.
  const verbatim = scanner.take(/--%\s[^\n|]*/y)?.slice(3);
  if (verbatim)
    return (verbatim.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => ({ value: text(word.replaceAll('"', '')) }));
  const splat = scanner.take(/@\w+(?=[\s;|&)}]|$)/y);
  if (splat) return [{ isSplat: true, value: { type: 'variable', name: splat.slice(1).toLowerCase() } }];
  const flag = scanner.take(FLAG)?.replace(/^./, '-');
  if (flag?.endsWith(':')) return [{ flag: flag.slice(0, -1), value: parseOperands(scanner.blanks()) }];
  if (flag) return [{ flag }];
  if (scanner.take(',')) return [];
  if (scanner.next === '<') scanner.fail();
  return [{ isBare: !startsValue(scanner), value: parseOperands(scanner) }];
}

function parseCommand(scanner: Scanner, redirects: Redirect[]): Command {
  const pos = scanner.at;
  const operator = scanner.take(/&|\.(?=[\s$('"{])/y);
  const name = operator ? parseOperand(scanner.blanks()) : parseWord(scanner);
  const command: Command = { type: 'command', isSourced: operator === '.', name, args: [], pos, end: scanner.at };
  while (!scanner.blanks().sees(COMMAND_END)) {
    if (!takeRedirect(scanner, redirects)) for (const argument of parseArguments(scanner)) command.args.push(argument);
    command.end = scanner.at;
  }
  return command;
}

function startsExpression(scanner: Scanner): boolean {
  if (scanner.sees(/[$@(['‘’"“”„{!,+-]/y)) return true;
  const { at } = scanner;
  // `7z` is a command.
  const isNumber = !!scanner.take(NUMBER) && !scanner.sees(/[\w\\]|\.[a-z]/iy);
  scanner.at = at;
  return isNumber;
}

function parseStage(scanner: Scanner): Stage {
  const pos = scanner.at;
  const redirects: Redirect[] = [];
  const node = startsExpression(scanner) ? parseExpression(scanner) : parseCommand(scanner, redirects);
  while (takeRedirect(scanner.blanks(), redirects));
  return { node, redirects, pos, end: node.type === 'command' ? node.end : scanner.at };
}

function parsePipeline(scanner: Scanner): Node {
  const pos = scanner.at;
  const stages = [parseStage(scanner)];
  while (scanner.takeLater(/\|(?!\|)/y)) stages.push(parseStage(scanner.lines()));
  return { type: 'pipeline', stages, pos, end: (stages.at(-1) as Stage).end };
}

export function parseChain(scanner: Scanner): Node {
  const first = parsePipeline(scanner);
  const rest: [string, Node][] = [];
  for (let operator = scanner.blanks().take(/&&|\|\|/y); operator; operator = scanner.blanks().take(/&&|\|\|/y))
    rest.push([operator, parsePipeline(scanner.lines())]);
  return rest.length > 0 ? { type: 'chain', first, rest } : first;
}
