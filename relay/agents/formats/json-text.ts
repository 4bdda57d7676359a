// Edits to JSON text that leave every other byte alone, and where a removal undoes an insertion exactly.
import { type Node, parseTree } from 'jsonc-parser';

export type JsonPath = readonly (string | number)[];

/** Of two equal keys the last counts, as for the agents that read the file. */
function memberOf(container: Node, step: string | number): Node | undefined {
  if (typeof step === 'number') return container.children?.[step];
  return container.children?.findLast((property) => property.children?.[0]?.value === step);
}

function valueAt(text: string, path: JsonPath): Node {
  let node = parseTree(text);
  for (const step of path) {
    const member = node && memberOf(node, step);
    node = member?.type === 'property' ? member.children?.[1] : member;
  }
  if (!node) throw new RangeError(`Nothing is at ${path.join('.')}`);
  return node;
}

const endOf = (node: Node): number => node.offset + node.length;

/** The file's own line end and indent, for what is put `depth` levels down. */
function layoutOf(text: string, depth: number): { unit: string; inner: string; outer: string } {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  // Only the first key tells: a deeper line may be one that was added here.
  const unit = /^\s*\{\s*?\n([ \t]+)"/.exec(text)?.[1] ?? '  ';
  return { unit, inner: eol + unit.repeat(depth + 1), outer: eol + unit.repeat(depth) };
}

const splice = (text: string, start: number, end: number, added: string): string =>
  text.slice(0, start) + added + text.slice(end);

/** Adds a value at the end of the array at `path`, or with a key, of the object. */
export function append(text: string, path: JsonPath, value: unknown, key?: string): string {
  const container = valueAt(text, path);
  const { unit, inner, outer } = layoutOf(text, path.length);
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const member = inner + label + JSON.stringify(value, null, unit).replaceAll('\n', inner);
  const last = container.children?.at(-1);
  if (last) return splice(text, endOf(last), endOf(last), `,${member}`);
  return splice(text, container.offset + 1, container.offset + 1, member + outer);
}

export function remove(text: string, path: JsonPath): string {
  const container = valueAt(text, path.slice(0, -1));
  const siblings = container.children ?? [];
  const member = memberOf(container, path.at(-1) ?? '');
  if (!member) throw new RangeError(`Nothing is at ${path.join('.')}`);
  const index = siblings.indexOf(member);
  const [before, after] = [siblings[index - 1], siblings[index + 1]];
  if (before) return splice(text, endOf(before), endOf(member), '');
  if (after) return splice(text, member.offset, after.offset, '');
  // From the member's own indent, since what has been removed may be what showed the file's.
  const [, eol = '', indent = ''] = /^(\r?\n)([ \t]*)/.exec(text.slice(container.offset + 1, member.offset)) ?? [];
  const outer = eol + indent.slice(indent.length / path.length);
  const end = endOf(member) + (text[endOf(member)] === ',' ? 1 : 0);
  return splice(text, container.offset + 1, end + (text.startsWith(outer, end) ? outer.length : 0), '');
}
