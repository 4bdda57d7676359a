import {
  type Alias,
  type Document,
  isAlias,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
  type YAMLError,
  YAMLMap,
} from 'yaml';
import { PolicyError, type Position, type Problem } from './problems.ts';

const MAX_POLICY_CHARACTERS = 1_000_000;

export interface YamlSource {
  root: Node;
  /** What each alias stands for. */
  targets: ReadonlyMap<Alias, Node>;
  positionOf(node: Node): Position;
}

const NOT_UTF8 = 'A character here is not UTF-8 (the file may be UTF-16). Save the file as UTF-8.';

const mustQuote = (sign: string): string =>
  `YAML gives a leading "${sign}" a meaning of its own. Put the value in quotes, as in "${sign === '!' ? '!docs/**' : `${sign}.env`}".`;

function causeOf(error: YAMLError, text: string): string {
  const sign = text[error.pos[0]] ?? '';
  if (error.code === 'TAB_AS_INDENT') return 'This line is indented with a tab. YAML takes only spaces.';
  if (error.code === 'RESOURCE_EXHAUSTION') return 'The policy is nested too deeply.';
  if (sign === '*' || sign === '!') return mustQuote(sign);
  if (error.code === 'BAD_DQ_ESCAPE') return `${error.message}. Put text with backslashes in 'single quotes'.`;
  if (error.code === 'BLOCK_AS_IMPLICIT_KEY') {
    return 'A key cannot start here. Check the indentation, and put text that holds ": " in quotes.';
  }
  return `${error.message}.`;
}

/** One pass, where `Alias.resolve` would walk the document again for each alias. */
function resolveAliases(document: Document, report: (node: Node, message: string) => void): Map<Alias, Node> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node>();
  visit(document, {
    Node(_key, node) {
      if (isAlias(node)) {
        const target = anchors.get(node.source);
        if (target) targets.set(node, target);
        else report(node, mustQuote('*'));
      } else if (node.tag === '!') report(node, mustQuote('!'));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}

/** Parses the one YAML document of a file, or says in plain words why it is not one. */
export function parseYaml(saved: string, file: string, mayBeEmpty = false): YamlSource {
  const refusal = (message: string, at: Position = { file, line: 1, column: 1 }): PolicyError =>
    new PolicyError([{ ...at, message }]);
  if (saved.length > MAX_POLICY_CHARACTERS) {
    throw refusal(`The policy is longer than the limit of ${MAX_POLICY_CHARACTERS.toLocaleString('en')} characters.`);
  }
  if (/^\s*```/.test(saved)) throw refusal('The file starts with a Markdown fence. Remove the ``` lines.');

  const text = saved.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const positionAt = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const positionOf = (node: Node): Position => positionAt(node.range?.[0] ?? 0);

  const undecoded = text.search(/[\0\uFFFD]/);
  if (undecoded >= 0) throw refusal(NOT_UTF8, positionAt(undecoded));
  const oddSpace = /^(?: *- | *)(?:[\w-]+:|-)?[\u00A0\u2000-\u200B\u3000]/m.exec(text);
  if (oddSpace) {
    throw refusal('This line has a no-break or wide space where YAML needs a plain one.', positionAt(oddSpace.index));
  }

  // Later syntax errors mostly follow from the first.
  const [error] = documents.flatMap((each) => [...each.errors, ...each.warnings]).sort((a, b) => a.pos[0] - b.pos[0]);
  if (error) throw refusal(causeOf(error, text), positionAt(error.pos[0]));

  const [document, another] = documents.filter(({ contents }) => contents && contents.range[0] < contents.range[1]);
  // A failed save leaves a file with nothing in it, and its rules must not go silently.
  if (mayBeEmpty && text.trim() === '')
    throw refusal('This included file is empty. If that is meant, put a comment in it.');
  if (!document && mayBeEmpty) return { root: new YAMLMap(), targets: new Map(), positionOf };
  if (!document?.contents) throw refusal('The policy is empty. It needs at least "version: 1" and "mode: observe".');
  if (another) {
    throw refusal(
      'A policy is one YAML document, and a second starts here. Remove the "---".',
      positionAt(another.range[0]),
    );
  }

  const problems: Problem[] = [];
  const targets = resolveAliases(document, (node, message) => problems.push({ ...positionOf(node), message }));
  if (problems.length > 0) throw new PolicyError(problems);
  return { root: document.contents, targets, positionOf };
}
