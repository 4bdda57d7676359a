// OpenCode looks for no plugins in the organisation's folder, so the loader there is also listed in its opencode.json.
import { dirname } from 'node:path';
import { UserError } from '../../base/errors.ts';
import type { FileEdit, HookForm } from '../formats/hook-form.ts';
import { append, remove } from '../formats/json-text.ts';
import { mentionsHoldgate, readSettings, type SettingsFile } from '../formats/settings-file.ts';
import { LOADER_NAME, loaderFile } from '../in-process/loader.ts';

const ENTRY = `./${LOADER_NAME}`;

function readConfig(path: string): SettingsFile & { plugins: unknown[] | undefined } {
  const file = readSettings(path, { comments: true, trailingCommas: true });
  const { plugin: plugins } = file.settings;
  if (plugins !== undefined && !Array.isArray(plugins)) throw new UserError(`${path}: "plugin" must be a list.`);
  return { ...file, plugins };
}

function listing(path: string): FileEdit {
  const { text, bom, plugins } = readConfig(path);
  if (plugins?.includes(ENTRY)) return { path, text, changes: false };
  const present = text?.trim() ? text : '{}\n';
  const listed = plugins ? append(present, ['plugin'], ENTRY) : append(present, [], [ENTRY], 'plugin');
  return { path, bom, text: listed, changes: true };
}

function unlisting(path: string): FileEdit {
  if (!mentionsHoldgate(path)) return { path, text: undefined, changes: false };
  const { text, bom, plugins = [] } = readConfig(path);
  if (!text || !plugins.includes(ENTRY)) return { path, text, changes: false };
  const rest = remove(text, plugins.length > 1 ? ['plugin', plugins.indexOf(ENTRY)] : ['plugin']);
  return { path, bom, text: rest.trim() === '{}' ? undefined : rest, changes: true };
}

export const managedConfig: HookForm = {
  hooksAt: (wiring, path) =>
    readConfig(path).plugins?.includes(ENTRY) ? loaderFile.hooksAt(wiring, dirname(path)) : [],
  adding(wiring, path, wanted, earlier) {
    const { edits, before } = loaderFile.adding(wiring, dirname(path), wanted, earlier);
    return { edits: [...edits, listing(path)], before };
  },
  removing: (wiring, path, before) => [unlisting(path), ...loaderFile.removing(wiring, dirname(path), before)],
};
