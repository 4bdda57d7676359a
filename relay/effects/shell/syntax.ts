// The one module that knows the parser.
import { forEachChild, type ParsedScript, parse, type SyntaxNode, type Word } from 'unbash';
import { checkLimit } from '../limits.ts';

export type {
  AndOr,
  ArithmeticExpression,
  ArithmeticFor,
  Assignment,
  Case,
  CaseItem,
  Command,
  For,
  Function as FunctionDefinition,
  HereDoc,
  If,
  ParameterExpansionPart,
  ParsedScript,
  Pipeline,
  Redirection,
  Select,
  Statement,
  SyntaxNode,
  TestExpression,
  While,
  Word,
  WordPart,
} from 'unbash';

export const parseScript = (code: string): ParsedScript => parse(code);

/** Whether the script's own code parses. Scripts substituted inside it answer for themselves. */
export function isWellFormed({ errors }: ParsedScript): boolean {
  if (!errors?.length) return true;
  // Past its own depth limit the parser drops code, which must not pass for a mere typing mistake.
  if (errors.some(({ message }) => /nesting|depth/i.test(message))) checkLimit('nesting', Number.POSITIVE_INFINITY);
  return false;
}

export function parseWord(text: string): { word: Word | undefined; source: string } {
  const source = `: ${text}`;
  const command = parse(source).commands[0]?.command;
  const word = command?.type === 'Command' ? command.suffix[0] : undefined;
  return { word: word?.type === 'Word' ? word : undefined, source };
}

/** A node and those beneath it, looking only inside the ones that `enters` accepts. */
export function nodesWithin(root: SyntaxNode, enters: (node: SyntaxNode) => boolean): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes) if (enters(node)) forEachChild(node, (child) => nodes.push(child));
  return nodes;
}

/** The outermost scripts substituted anywhere in a node. */
export const scriptsWithin = (root: SyntaxNode): ParsedScript[] =>
  nodesWithin(root, (node) => node.type !== 'Script').filter((node) => node.type === 'Script');

/** The text in quotes and heredoc bodies that the shell takes as it stands, in substituted scripts too. */
export function literalTexts(root: SyntaxNode): string[] {
  const texts: string[] = [];
  const nodes = [root];
  for (const node of nodes) {
    if (node.type === 'SingleQuoted' || node.type === 'AnsiCQuoted') texts.push(node.text);
    else if (node.type === 'HereDocBody' && !node.parts) texts.push(node.text);
    const isQuoting = node.type === 'DoubleQuoted' || node.type === 'HereDocBody';
    forEachChild(node, (child) => (isQuoting && child.type === 'Literal' ? texts.push(child.text) : nodes.push(child)));
  }
  return texts;
}
