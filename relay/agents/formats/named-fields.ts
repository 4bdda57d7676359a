// The tools of editors rename their fields between versions and models, so a field is found by the form of its name.
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { attempt } from '../../base/errors.ts';
import type { Action, ToolCall } from '../../effects/call.ts';
import { hasField, isRecord, textIn, textsIn, valuesIn } from '../../effects/mcp/fields.ts';
import { globOfType } from '../../effects/tools.ts';
import { patchActions } from './payload.ts';

type Input = ToolCall['input'];

/** One of an agent's own tools. `alias` is Claude Code's name for it, which a rule may use. */
export interface Tool {
  alias?: string;
  actions?(input: Input, cwd: string): Action[];
}

/** Some agents send a tool's input as JSON text, and that of a patch tool as the bare patch. */
export function inputFrom(given: unknown): Input {
  const parsed = typeof given === 'string' ? attempt(() => JSON.parse(given)) : given;
  if (isRecord(parsed)) return parsed;
  return typeof given === 'string' ? { input: given } : {};
}

const NAMES_A_PATH = /(?:path|file|file_?name|uri|notebook|dir|directory|directorie|folder)s?$/i;

export const localPath = (path: string): string => (/^file:/i.test(path) && attempt(() => fileURLToPath(path))) || path;

/** An item of a list may be an object with a path of its own. */
export const pathsNamedIn = (input: Input): string[] =>
  Object.entries(input)
    .filter(([name]) => NAMES_A_PATH.test(name))
    .flatMap(([, value]) => value)
    .flatMap((one) => (isRecord(one) ? textsIn(one, 'path file_path').slice(0, 1) : [one]))
    .flatMap((one) => (typeof one === 'string' && one !== '' ? [localPath(one)] : []));

/** Throws when no field names one. */
export function requiredPaths(input: Input): string[] {
  const paths = pathsNamedIn(input);
  if (paths.length === 0) throw new Error('path is missing or of the wrong type');
  return paths;
}

export const readsFiles = (input: Input): Action[] => requiredPaths(input).map((path) => ({ kind: 'read', path }));

export const deletesFiles = (input: Input): Action[] => requiredPaths(input).map((path) => ({ kind: 'delete', path }));

const NEW_TEXT = 'content contents file_text new_string new_str new_text code new_code code_edit edits.new_string';

/** Also reads a patch, a list of replacements in several files, and an editor tool that only views. */
export function changesFiles(input: Input): Action[] {
  const paths = pathsNamedIn(input);
  const parts = valuesIn(input, 'replacements').filter(isRecord);
  if (parts.length > 0) return parts.flatMap((part) => changesFiles({ paths, ...part }));
  const patches = textsIn(input, '*').filter((text) => text.includes('*** '));
  if (patches.length > 0 && (paths.length === 0 || !hasField(input, NEW_TEXT)))
    return [...patches.flatMap(patchActions), ...paths.map((path): Action => ({ kind: 'write', path, content: '' }))];
  if (input.command === 'view') return readsFiles(input);
  const content = textsIn(input, NEW_TEXT).join('\n');
  const keepsRest = hasField(input, 'old_string old_str old_text code code_edit') || undefined;
  return requiredPaths(input).map((path) => ({ kind: 'write', path, content, keepsRest }));
}

export function searchesFiles(input: Input): Action[] {
  const glob = textIn(input, 'glob include_pattern include') || globOfType(input);
  if (glob && /^[/~]/.test(glob)) {
    const wildcard = glob.search(/[*?[{]/);
    return [
      { kind: 'search', ...(wildcard < 0 ? { path: glob } : { path: dirname(glob.slice(0, wildcard + 1)), glob }) },
    ];
  }
  const paths = pathsNamedIn(input);
  return (paths.length > 0 ? paths : ['.']).map((path) => ({ kind: 'search', path, glob }));
}

export const fetchesUrls = (input: Input): Action[] =>
  textsIn(input, 'url urls uri').map((url) => ({ kind: 'fetch', url }));

export const typesText = (input: Input): Action[] =>
  textsIn(input, 'input command chars text').map((text) => ({ kind: 'typed', text }));

const LONGEST_TOOL_NAME = 200;

/** Claude Code's spellings of an MCP tool whose name joins its server's on with a sign that either may also hold. */
export const mcpSpellings = (name: string, joint: string): string[] =>
  [...name.slice(0, LONGEST_TOOL_NAME).matchAll(new RegExp(joint, 'g'))].map(
    ({ index }) => `mcp__${name.slice(0, index)}__${name.slice(index + 1)}`,
  );

const folded = (name: string): string => name.toLowerCase().replaceAll('_', '');

/** Looks a tool up whatever the letter case and underscores of its name. A key holds names separated by spaces. */
export function toolTable(rows: Record<string, Tool>): (name: string) => Tool | undefined {
  const tools = new Map(
    Object.entries(rows).flatMap(([names, tool]) => names.split(' ').map((name) => [folded(name), tool] as const)),
  );
  return (name) => tools.get(folded(name));
}
