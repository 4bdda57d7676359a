import type { KnowledgePack } from '../../../schema/ops/coordination.ts';
import { sha256 } from '../../base/hash.ts';
import type { ToolCall } from '../../effects/call.ts';
import type { World } from '../../effects/world.ts';
import { isAmong } from '../changed-files.ts';
import { cached } from '../session-state.ts';
import { flattened } from '../wording.ts';
import { keywordsIn } from './words.ts';

const MAX_FIELD_LENGTH = 4000;

/** Something to tell an agent. `id` changes with the text, so an edited pack is told again. */
export interface Item {
  id: string;
  text: string;
}

interface Entry extends Item {
  keywords: readonly string[];
  input: readonly string[];
  paths: readonly string[];
  repos: readonly string[] | undefined;
  priority: number;
}

/** What an event offers to match against. */
export interface Triggers {
  prompt?: string;
  call?: ToolCall;
  /** The files being changed. */
  paths: readonly string[];
}

const folded = (text: string): string => flattened(text).toLowerCase();

function entriesOf(pack: KnowledgePack): Entry[] {
  const { name, text, keywords = [], input = [], paths = [], index = {}, repos, priority = 0 } = pack;
  const entry = (heading: string, body: string, triggers: Partial<Entry>): Entry => {
    const whole = `Knowledge pack ${heading}:\n${body}`;
    const id = sha256(whole, 'base64url');
    return { id, text: whole, keywords: [], input: [], paths: [], repos, priority, ...triggers };
  };
  // A glob that names a folder covers what is in it. Longer ones say more about a file, so they come first.
  const indexed = Object.entries(index)
    .sort(([a], [b]) => b.length - a.length)
    .map(([glob, about]) => entry(`"${name}", on ${glob}`, about, { paths: [glob, `${glob.replace(/\/$/, '')}/**`] }));
  return [...(text ? [entry(`"${name}"`, text, { keywords, input: input.map(folded), paths })] : []), ...indexed];
}

const compiled = new WeakMap<readonly KnowledgePack[], Entry[]>();

function textOf({ tool, input }: ToolCall): string {
  const values = Object.values(input).map((value) => (typeof value === 'string' ? value : JSON.stringify(value)));
  return folded([tool, ...values.map((value) => value.slice(0, MAX_FIELD_LENGTH))].join(' '));
}

/** By priority, then by how many of their triggers match. */
export function matchingPacks(lists: readonly (readonly KnowledgePack[])[], triggers: Triggers, world: World): Item[] {
  const entries = lists
    .flatMap((packs) => cached(compiled, packs, () => packs.flatMap(entriesOf)))
    .filter(({ repos }) => !repos || repos.includes(world.repository(world.roots[0])?.name ?? ''));
  const { prompt, call, paths } = triggers;
  const keywords = prompt === undefined ? [] : entries.flatMap((entry) => entry.keywords);
  const said = keywordsIn(prompt ?? '', keywords);
  const given = call && entries.some(({ input }) => input.length > 0) ? textOf(call) : '';
  const hitsOf = (entry: Entry): number =>
    entry.keywords.filter((keyword) => said.has(keyword)).length +
    entry.input.filter((text) => given.includes(text)).length +
    Number(entry.paths.length > 0 && paths.some((path) => isAmong(entry.paths, path, world)));
  return entries
    .map((entry) => ({ entry, hits: hitsOf(entry) }))
    .filter(({ hits }) => hits > 0)
    .sort((a, b) => b.entry.priority - a.entry.priority || b.hits - a.hits)
    .map(({ entry }) => entry);
}
