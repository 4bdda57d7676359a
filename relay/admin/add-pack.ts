// Adds a knowledge pack to the text of a policy file. No other line changes, so that a review shows only the pack.
import { isMap, isNode, isSeq, type Node, parseDocument, stringify, type YAMLMap } from 'yaml';
import type { KnowledgePack } from '../../schema/ops/coordination.ts';

interface Edit {
  from: number;
  to: number;
  text: string;
}

const startOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);
const endOf = (node: unknown): number => (isNode(node) ? (node.range?.[1] ?? 0) : 0);

const columnOf = (source: string, node: Node): number => startOf(node) - source.lastIndexOf('\n', startOf(node)) - 1;

const indented = (lines: string, column: number): string =>
  `\n${lines.trimEnd().replace(/^(?=.)/gm, ' '.repeat(column))}`;

export const asYaml = (value: unknown): string => stringify(value, { lineWidth: 0 });

function append(source: string, block: Node, value: unknown): Edit {
  const at = `${source}\n`.indexOf('\n', source.slice(0, endOf(block)).trimEnd().length);
  return { from: at, to: at, text: indented(asYaml(value), columnOf(source, block)) };
}

/** As JSON, which suits a file in either language. */
function prepend(flow: Node & { items: unknown[] }, json: string): Edit {
  const at = startOf(flow) + 1;
  return { from: at, to: at, text: flow.items.length > 0 ? `${json},` : json };
}

/** Undefined when the section does not spell out `knowledge` and its packs, as with an alias. */
function editOf(source: string, section: unknown, pack: KnowledgePack): Edit | undefined {
  const ops = isMap(section) && section.get('ops');
  const knowledge = isMap(ops) && ops.get('knowledge');
  if (!isMap(ops) || !isMap(knowledge)) return undefined;
  const packs = knowledge.get('packs');
  if (isSeq(packs)) return packs.flow ? prepend(packs, JSON.stringify(pack)) : append(source, packs, [pack]);
  if (knowledge.has('packs')) return undefined;
  if (!knowledge.flow) return append(source, knowledge, { packs: [pack] });
  if (ops.flow) return prepend(knowledge, `"packs":[${JSON.stringify(pack)}]`);
  // The settings come last, so that a comment after them stays a comment.
  const settings = knowledge.items.map(({ key, value }) => source.slice(startOf(key), endOf(value)));
  const from = source.slice(0, startOf(knowledge)).trimEnd().length;
  const text = indented([asYaml({ packs: [pack] }).trimEnd(), ...settings].join('\n'), columnOf(source, ops) + 2);
  return { from, to: endOf(knowledge), text };
}

/** A team's own `knowledge` replaces the policy's, so each of them gets the pack. */
export function withPack(saved: string, pack: KnowledgePack): string {
  const source = saved.replaceAll('\r\n', '\n');
  const root = parseDocument(source).contents as YAMLMap;
  const teams = root.get('teams');
  const sections = [root, ...(isMap(teams) ? teams.items.map(({ value }) => value) : [])];
  const edited = sections
    .flatMap((section) => editOf(source, section, pack) ?? [])
    .sort((a, b) => b.from - a.from)
    .reduce((whole, { from, to, text }) => whole.slice(0, from) + text + whole.slice(to), source);
  return saved.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited;
}
