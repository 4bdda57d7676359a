// A user's or a project's `disableAllHooks` turns off the system file's hooks too, unless that file sets it to false.
import { parseTree } from 'jsonc-parser';
import { withoutEntries } from '../formats/edit-hooks.ts';
import type { FileEdit, HookForm } from '../formats/hook-form.ts';
import { NESTED, nestedHooks } from '../formats/nested-hooks.ts';
import { mentionsHoldgate, parseValidJson, readSettings } from '../formats/settings-file.ts';

/** The comment tells an uninstall that the setting is not the organisation's own. */
const PIN = '"disableAllHooks": false /* added by Holdgate */,';
const PIN_LINE = /\s*"disableAllHooks": false \/\* added by Holdgate \*\/,/;

function pinned(edit: FileEdit): FileEdit {
  const { text } = edit;
  if (!text || 'disableAllHooks' in parseValidJson(text)) return edit;
  const start = (parseTree(text)?.offset ?? 0) + 1;
  const indent = /^\s*/.exec(text.slice(start))?.[0];
  return { ...edit, changes: true, text: text.slice(0, start) + indent + PIN + text.slice(start) };
}

export const managedForm: HookForm = {
  hooksAt: nestedHooks.hooksAt,

  adding(...args) {
    const { edits, before } = nestedHooks.adding(...args);
    return { edits: edits.map(pinned), before };
  },

  removing({ syntax }, path) {
    if (!mentionsHoldgate(path)) return [];
    const { text: present = '', bom } = readSettings(path, syntax);
    const text = withoutEntries(NESTED, present.replace(PIN_LINE, ''), []);
    return [{ path, bom, text: text.trim() === '{}' ? undefined : text, changes: text !== present }];
  },
};
