// Hooks as `hooks.<Event>[].hooks[]` in a JSON file that the user also writes.
import { usersOwn, withoutRule, withRule } from './allow-rule.ts';
import { emptyContainers, withEntries, withoutEntries } from './edit-hooks.ts';
import { entriesIn, seesEveryCall } from './hook-entries.ts';
import type { HookForm } from './hook-form.ts';
import { readSettings } from './settings-file.ts';

export const nestedHooks: HookForm = {
  hooksAt: ({ syntax }, path) =>
    entriesIn(readSettings(path, syntax).settings).map((entry) => ({
      event: entry.event,
      handler: entry.handler,
      isNarrowed: !seesEveryCall(entry),
    })),

  adding({ syntax, noteRule }, path, wanted, earlier) {
    const file = readSettings(path, syntax);
    const before = earlier ?? {
      existed: file.text !== undefined,
      blank: file.text?.trim() === '' ? file.text : undefined,
      empty: [...emptyContainers(file.settings), ...usersOwn(file.settings, noteRule)],
    };
    const text = withRule(file, withEntries(file, wanted, before.empty), noteRule);
    return { edits: [{ path, bom: file.bom, text, changes: text !== file.text }], before };
  },

  removing({ syntax, noteRule }, path, before) {
    const { text: present, bom, settings } = readSettings(path, syntax);
    if (!present || entriesIn(settings).length === 0) return [{ path, text: present, changes: false }];
    const keep = before?.empty ?? [];
    const text = withoutEntries(withoutRule(present, noteRule, keep), keep);
    if (!before || text.trim() !== '{}') return [{ path, bom, text, changes: true }];
    return [{ path, bom, text: before.existed ? (before.blank ?? text) : undefined, changes: true }];
  },
};
