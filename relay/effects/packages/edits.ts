// The packages that a change to a manifest adds: those that it declares afterwards, and the project did not before.
import { isWithin } from '../../base/paths.ts';
import { UNKNOWN } from '../../base/unknown.ts';
import type { Analysis } from '../analysis.ts';
import type { Action, ToolCall } from '../call.ts';
import { absolute, normalise } from '../files.ts';
import { LONGEST_PATH } from '../limits.ts';
import { redact } from '../redaction/redact.ts';
import type { Step } from '../step.ts';
import { plainUnknowns, type Value } from '../value.ts';
import type { World } from '../world.ts';
import { declaredIn, formatOf, LARGEST_MANIFEST, notYetDeclared } from './manifests.ts';
import { type Package, packagesNamed } from './names.ts';

interface Replacement {
  before: string;
  after: string;
  isEverywhere?: boolean;
  /** A line of the file that comes before the place. */
  below?: string;
}

export function notePackages(step: Step, added: readonly Package[]): void {
  if (added.length > 0) step.packages = [...(step.packages ?? []), ...added];
}

/** Reading and comparing manifests counts as this many characters, so a call cannot ask for it without end. */
const COMPARISON_COST = 20_000;

type Site = Pick<Analysis, 'world' | 'spend'>;

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/')) || '/';
const plainLines = (text: string): string => text.replaceAll('\r\n', '\n');
const textAt = (path: string, { disk }: World): string => plainLines(disk.readText(path, LARGEST_MANIFEST) ?? '');

/** `piece` is what the change is known to put in, and is read only when the whole `text` cannot be. */
function addedBy(path: string, text: string | undefined, piece: string, world: World): Package[] {
  const format = formatOf(path);
  if (!format) return [];
  const names = (text === undefined ? undefined : declaredIn(text, format)) ?? format.guess(piece);
  return notYetDeclared(packagesNamed(format.ecosystem, names), folderOf(path), world);
}

/** Tools forgive wrong indentation, which means nothing in a manifest either. */
const unindented = (text: string): string =>
  plainLines(text)
    .split('\n')
    .map((line) => line.trim())
    .join('\n');

const MOST_REPLACEMENTS = 200;
const MOST_KEPT = 200;

function replaced(original: string, replacements: readonly Replacement[]): string | undefined {
  if (replacements.length > MOST_REPLACEMENTS) return undefined;
  let text = original;
  for (const replacement of replacements) {
    const fit = text.includes(plainLines(replacement.before)) ? plainLines : unindented;
    const [before, after] = [fit(replacement.before), fit(replacement.after)];
    text = fit(text);
    const start = text.indexOf(before, Math.max(0, text.indexOf(replacement.below ?? '')));
    const copies = replacement.isEverywhere && before ? text.split(before).length : 1;
    if (start < 0 || text.length + copies * after.length > LARGEST_MANIFEST) return undefined;
    if (before === '') text += `\n${after}`;
    else if (replacement.isEverywhere) text = text.replaceAll(before, () => after);
    else text = text.slice(0, start) + after + text.slice(start + before.length);
  }
  return text;
}

const FILE_HEADER = /^(?:\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ (?:b\/)?)([^\t]+)/;

/** The hunks for one file, from a unified diff or from Codex's kind of patch. */
function hunksFor(path: string, patch: string): Replacement[] {
  const hunks: Replacement[] = [];
  let isOurs = false;
  for (const line of plainLines(patch).split('\n')) {
    const file = FILE_HEADER.exec(line)?.[1]?.trim();
    if (file) isOurs = path.endsWith(file.replace(/^\.\//, '')) || file.endsWith(`/${path}`);
    if (!isOurs || line.startsWith('--- ')) continue;
    if (file || line.startsWith('@@'))
      hunks.push({ before: '', after: '', below: file ? '' : line.replace(/^@@(?: -\d[^@]*@@)?/, '').trim() });
    const hunk = hunks.at(-1);
    if (!hunk || file) continue;
    if (/^(?:[ -]|$)/.test(line)) hunk.before += `${line.slice(1)}\n`;
    if (/^(?:[ +]|$)/.test(line)) hunk.after += `${line.slice(1)}\n`;
  }
  return hunks
    .map((hunk) => ({ ...hunk, before: hunk.before.trimEnd(), after: hunk.after.trimEnd() }))
    .filter(({ before, after }) => before !== after);
}

function replacementsIn(input: ToolCall['input']): Replacement[] {
  return ([input.edits, input.replacements].find(Array.isArray) ?? [input]).flatMap((edit) => {
    const before = edit?.old_string ?? edit?.old_str ?? edit?.oldString ?? edit?.oldText;
    const after = edit?.new_string ?? edit?.new_str ?? edit?.newString ?? edit?.newText ?? '';
    const isEverywhere = Boolean(edit?.replace_all ?? edit?.allow_multiple);
    return typeof before === 'string' && typeof after === 'string' ? [{ before, after, isEverywhere }] : [];
  });
}

/** For a patch that a command applies. `spelt` is the file's name in it. */
export function addedByPatch(path: string, spelt: string, patch: string, site: Site): Package[] {
  if (!formatOf(path)) return [];
  const { world } = site;
  site.spend('expansion', COMPARISON_COST + patch.length);
  const hunks = hunksFor(spelt, plainUnknowns(patch));
  return addedBy(path, replaced(textAt(path, world), hunks), hunks.map(({ after }) => after).join('\n'), world);
}

/** For any agent's Write, Edit or patch tool. */
export function addedByTool(
  path: string,
  action: Action & { kind: 'write' },
  { input }: ToolCall,
  site: Site,
): Package[] {
  if (!formatOf(path)) return [];
  const patch = [input.command, input.input, input.patch].find(
    (text) => typeof text === 'string' && text.includes('*** '),
  );
  if (typeof patch === 'string') return addedByPatch(path, action.path, patch, site);
  const { world } = site;
  const { content } = action;
  const replacements = replacementsIn(input);
  const original = textAt(path, world);
  if (replacements.length > 0) return addedBy(path, replaced(original, replacements), content, world);
  if (typeof input.insert_line === 'number')
    return addedBy(path, original.split('\n').toSpliced(input.insert_line, 0, content).join('\n'), content, world);
  return addedBy(path, action.keepsRest ? `${original}\n${content}` : content, content, world);
}

/** The history keeps no content, so a backtest needs the names that an edit of a manifest added. */
export function withAddedPackages(call: ToolCall, world: World): ToolCall {
  const actions = call.actions.map((action, index) => {
    if (action.kind !== 'write' || index >= MOST_KEPT || action.path.length > LONGEST_PATH) return action;
    const added = addedByTool(normalise(absolute(action.path, world.cwd)), action, call, { world, spend() {} }).slice(
      0,
      MOST_KEPT,
    );
    return added.length > 0
      ? { ...action, packages: added.map((one) => ({ ...one, name: redact(one.name) })) }
      : action;
  });
  return { ...call, actions };
}

function textOf({ text, draft = [text] }: Value, world: World): string | undefined {
  let whole: string | undefined = '';
  for (const part of draft) {
    if (whole === undefined) break;
    if (typeof part === 'string') whole += plainUnknowns(part);
    else whole = 'file' in part ? `${whole}${textAt(part.file, world)}\n` : part.edit(whole);
  }
  return whole?.trim() === UNKNOWN ? undefined : whole;
}

/** For what a redirect, `tee`, `cp`, `sed -i` or a script leaves in a file. */
export function addedByContent(path: string, content: Value, analysis: Analysis): Package[] {
  const format = formatOf(path);
  if (!format) return [];
  const { world, steps } = analysis;
  const text = textOf(content, world);
  analysis.spend('expansion', COMPARISON_COST + (text?.length ?? 0));
  const words = steps
    .slice(-3)
    .flatMap(({ run }) => run?.args ?? [])
    .join('\n');
  let added = addedBy(path, text, text ?? words, world);
  // A copy of one of the project's manifests brings nothing new.
  for (const part of content.draft ?? []) {
    const source = typeof part === 'object' && 'file' in part ? part.file : undefined;
    if (source && world.roots.some((root) => isWithin(source, root)))
      added = notYetDeclared(added, folderOf(source), world);
  }
  // The result of `jq '.dependencies.x = "1"'` cannot be known, but its aim can.
  const setsDependencies = text === undefined && /dependencies[^|\n]{0,250}(?<![=!])=(?!=)/i.test(words);
  return added.length === 0 && setsDependencies ? packagesNamed(format.ecosystem, [UNKNOWN]) : added;
}
