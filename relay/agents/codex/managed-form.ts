// Codex's managed hooks, in the `requirements.toml` that an organisation also writes. Each line that Holdgate adds
// ends with a mark, so that an uninstall leaves every other line and comment as it was.
import { dirname } from 'node:path';
import { attempt, UserError } from '../../base/errors.ts';
import { currentHome } from '../../host/home.ts';
import { entriesIn, type Handler, seesEveryCall } from '../formats/hook-entries.ts';
import type { HookForm } from '../formats/hook-form.ts';
import { readSettingsText } from '../formats/settings-file.ts';
import { type Config, hooksFeature, parseConfig, readConfig } from './config.ts';

const MARK = '# added by Holdgate';

const parsed = (path: string, text: string): Config => parseConfig(path, Buffer.from(text));

const isMarked = (line: string): boolean => line.trimEnd().endsWith(MARK);
const isHeader = (line: string): boolean => /^\s*\[/.test(line);

/** A table's header stays once the organisation has put a key under it, which would otherwise move to another table. */
function withoutMarked(text: string): string {
  const lines = text.split(/(?<=\n)/);
  const holdsTheirs = (index: number): boolean => {
    const next = lines.slice(index + 1).find((line) => isHeader(line) || !(isMarked(line) || /^\s*(#|$)/.test(line)));
    return next !== undefined && !isHeader(next);
  };
  return lines
    .map((line, index) => {
      if (!isMarked(line)) return line;
      return isHeader(line) && holdsTheirs(index) ? line.replace(` ${MARK}`, '') : '';
    })
    .join('');
}

function marked(text: string, ...lines: string[]): string {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  return lines.map((line) => `${line} ${MARK}${eol}`).join('');
}

function append(text: string, ...lines: string[]): string {
  const lineEnd = text === '' || text.endsWith('\n') ? '' : '\n';
  return text + lineEnd + marked(text, ...lines);
}

/** TOML defines a table once, so the key goes under its header, under a new one, or beside its other dotted keys. */
function withDefault(path: string, text: string, table: string, key: string, value: string | boolean): string {
  if (parsed(path, text)(table, key) !== undefined) return text;
  const line = `${key} = ${JSON.stringify(value)}`;
  const header = new RegExp(String.raw`^[ \t]*\[[ \t]*["']?${table}["']?[ \t]*\].*\r?\n`, 'm');
  const found = [
    text.replace(header, (own) => own + marked(text, line)),
    append(text, `[${table}]`, line),
    marked(text, `${table}.${line}`) + text,
  ].find((candidate) => attempt(() => parsed(path, candidate)(table, key)) === value);
  if (found === undefined)
    throw new UserError(`${path}: write "${table}" as a [${table}] table, so that Holdgate can add to it.`);
  return found;
}

function withHook(path: string, text: string, event: string, handler: Handler): string {
  const fields = Object.entries(handler).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  const added = append(text, `[[hooks.${event}]]`, `hooks = [{ ${fields.join(', ')} }]`);
  if (attempt(() => parsed(path, added))) return added;
  throw new UserError(`${path}: write "hooks.${event}" as [[hooks.${event}]] tables, so that Holdgate can add one.`);
}

export const managedForm: HookForm = {
  hooksAt: (_wiring, path) =>
    entriesIn({ hooks: readConfig(path)('hooks') }).map((entry) => ({ ...entry, isNarrowed: !seesEveryCall(entry) })),

  adding(_wiring, path, wanted) {
    const { text: present, bom } = readSettingsText(path);
    if (hooksFeature(parsed(path, present ?? '')) === false) {
      throw new UserError(`${path} turns the "hooks" feature off, so no hook would run. Remove that setting.`);
    }
    // Without the first, a user could turn the feature off.
    let text = withDefault(path, withoutMarked(present ?? ''), 'features', 'hooks', true);
    text = withDefault(path, text, 'hooks', 'managed_dir', dirname(currentHome().managed.launcher));
    for (const [event, handler] of wanted) text = withHook(path, text, event, handler);
    const before = { existed: present !== undefined, empty: [] };
    return { edits: [{ path, bom, text, changes: text !== present }], before };
  },

  removing(_wiring, path) {
    const { text: present = '', bom } = readSettingsText(path);
    const text = withoutMarked(present);
    return [{ path, bom, text: text || undefined, changes: text !== present }];
  },
};
