// Many paths, summarised as one partly unknown value, without losing which they are.
// The value carries a tag. It survives variables, pipes and `sh -c`, and leads each effect back to the paths.
import { UNKNOWN } from '../base/unknown.ts';
import { absolute, type Files, normalise } from './files.ts';
import type { Search, Selection } from './step.ts';
import { EVERY, FOUND, hasMark, literal, NAME, summarise, TAG_DIGITS, type Value } from './value.ts';

/** A search, with the folder that it starts in as that is spelt. */
export type SpeltSearch = Search & { start: string };
type Source = { items: () => readonly string[] } | SpeltSearch;

const tagged = new RegExp(`[${TAG_DIGITS}]+`);
const firstMark = new RegExp(`[${FOUND}-${NAME}]`);

export const listOf = (items: readonly string[]): Source => ({ items: () => items });

const MOST_TURNS_APART = 64;
const MOST_NUMBERS = 100_000;

function rangeOf(first: number, last: number, stride: number, width: number): Source {
  const length = Math.min(Math.floor(Math.abs(last - first) / stride) + 1, MOST_NUMBERS);
  const step = stride * Math.sign(last - first);
  return { items: () => Array.from({ length }, (_, index) => String(first + index * step).padStart(width, '0')) };
}

export const withoutTags = (text: string): string => text.split(tagged).join('');

/** What the summaries of one call stand for. */
export class Summaries {
  readonly #byTag = new Map<string, { text: string; source: Source }>();

  /** Returns the text with a tag before its first mark. A text that starts with UNKNOWN still does. */
  tag(plain: string, source: Source): string {
    const digits = [...this.#byTag.size.toString(2)].map((digit) => TAG_DIGITS[Number(digit)]).join('');
    const text = plain === UNKNOWN ? plain + digits : plain.replace(firstMark, (mark) => digits + mark);
    this.#byTag.set(digits, { text, source });
    return text;
  }

  /** One value for a list that is too long to follow item by item. */
  ofList(items: readonly Value[]): Value {
    return literal(this.tag(summarise(items).text, listOf(items.map(({ text }) => text))));
  }

  /**
   * Fewer turns for the rest of a long loop. Options, commands and other summaries keep turns of their own, since a list
   * only leads rules to paths and hosts.
   */
  ofTurns(items: readonly Value[]): Value[] {
    const distinct = [...new Map(items.map((item) => [item.text, item])).values()];
    const isApart = ({ text }: Value): boolean => /^[+-]|\s/.test(text) || hasMark(text);
    const apart = new Set(distinct.filter(isApart).slice(0, MOST_TURNS_APART));
    const rest = distinct.filter((item) => !apart.has(item));
    return [...apart, ...(rest.length > 1 ? [this.ofList(rest)] : rest)];
  }

  /** The same for a run of numbers, padded with zeros to a width. */
  ofRange(first: number, last: number, stride: number, width: number): string {
    return this.tag(NAME, rangeOf(first, last, stride, width));
  }

  #find(spelt: string): { id: string; source: Source; before: string; after: string } | undefined {
    const id = tagged.exec(spelt)?.[0] ?? '';
    const summary = this.#byTag.get(id);
    if (!summary) return undefined;
    const { text, source } = summary;
    const at = spelt.indexOf(text);
    if (at >= 0) return { id, source, before: spelt.slice(0, at), after: spelt.slice(at + text.length) };
    // What stood around the mark has changed, as when `cp new/*.yaml config/` puts the names in another folder.
    const [head = '', tail = ''] = text.split(id);
    const [before = '', after = ''] = spelt.split(id);
    if (!('items' in source) || hasMark(head + tail.slice(1))) return undefined;
    const items = (): string[] => source.items().map((item) => item.slice(head.length, item.length - tail.length + 1));
    return { id, source: { items }, before, after: after.slice(1) };
  }

  /** The words that a word with a summarised list in it stands for. */
  spellOut(word: string): string[] | undefined {
    const found = this.#find(word);
    return found && 'items' in found.source
      ? found.source.items().map((item) => found.before + item + found.after)
      : undefined;
  }

  /** The same line of a listing, for only those of its paths that a filter such as grep keeps. */
  narrow(line: string, keeps: (path: string) => boolean): string {
    const source = this.#find(line)?.source;
    const plain = withoutTags(line).replaceAll(EVERY, FOUND);
    if (!source) return plain;
    if ('items' in source) return this.tag(plain, { items: () => source.items().filter(keeps) });
    const { start, takes } = source;
    return this.tag(plain, {
      ...source,
      takes: (entry, disk) => keeps(start + entry.relative) && takes(entry, disk),
    });
  }

  /** The paths behind a path with a summary in it. The result holds nothing of the analysis, so it can be kept. */
  select(spelt: string, cwd: string, takesFolders: boolean, files: Files): Selection | undefined {
    const found = this.#find(spelt);
    if (!found) return undefined;
    const { id, source, before, after } = found;
    if ('items' in source) {
      const { items } = source;
      return { id, takesFolders, paths: () => items().map((item) => normalise(absolute(before + item + after, cwd))) };
    }
    const root = files.resolve(absolute(before + source.start, cwd)).real;
    if (hasMark(root) || hasMark(after)) return undefined;
    if (after === '' || after === '/') return { id, takesFolders, root, search: source };
    // As in `find . -type d -exec rm {}/lock \;`, where what is found is only the start of the path.
    const cut = (path: string): string => path.slice(0, -after.length);
    const takes: Search['takes'] = ({ path, relative, kind }, disk) =>
      relative.endsWith(after) &&
      source.takes({ path: cut(path), relative: cut(relative), kind: after[0] === '/' ? 'directory' : kind }, disk);
    return {
      id,
      takesFolders,
      root,
      search: { isAimed: true, takes, enters: after[0] === '/' ? () => true : source.enters },
    };
  }
}
