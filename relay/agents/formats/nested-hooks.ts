// Hooks as `hooks.<Event>[].hooks[]` in a JSON file that the user also writes.
import { usersOwn, withoutRule, withRule } from './allow-rule.ts';
import { emptyContainers, type Layout, withEntries, withoutEntries } from './edit-hooks.ts';
import { entriesIn, seesEveryCall } from './hook-entries.ts';
import type { HookForm } from './hook-form.ts';
import { mentionsHoldgate, readSettings, type Settings, type SettingsFile } from './settings-file.ts';

/** What an install adds to the file besides hooks. `keep` names what the user had first. */
interface Extras {
  usersOwn(settings: Settings, noteRule: string | undefined): string[];
  added(file: SettingsFile, text: string, noteRule: string | undefined): string;
  removed(text: string, keep: readonly string[], noteRule: string | undefined): string;
}

export const jsonHooks = (layout: Layout, extras: Extras): HookForm => ({
  hooksAt: ({ syntax }, path) =>
    layout.entriesIn(readSettings(path, syntax).settings).map((entry) => ({
      event: entry.event,
      handler: entry.handler,
      isNarrowed: !seesEveryCall(entry),
    })),

  adding({ syntax, noteRule }, path, wanted, earlier) {
    const file = readSettings(path, syntax);
    const before = earlier ?? {
      existed: file.text !== undefined,
      blank: file.text?.trim() === '' ? file.text : undefined,
      empty: [...emptyContainers(file.settings), ...extras.usersOwn(file.settings, noteRule)],
    };
    const text = extras.added(file, withEntries(layout, file, wanted, before.empty), noteRule);
    return { edits: [{ path, bom: file.bom, text, changes: text !== file.text }], before };
  },

  removing({ syntax, noteRule }, path, before) {
    if (!mentionsHoldgate(path)) return [{ path, text: undefined, changes: false }];
    const { text: present, bom, settings } = readSettings(path, syntax);
    if (!present || layout.entriesIn(settings).length === 0) return [{ path, text: present, changes: false }];
    const keep = before?.empty ?? [];
    const text = extras.removed(withoutEntries(layout, present, keep), keep, noteRule);
    if (!before || text.trim() !== '{}') return [{ path, bom, text, changes: true }];
    return [{ path, bom, text: before.existed ? (before.blank ?? text) : undefined, changes: true }];
  },
});

export const NESTED: Layout = { entriesIn, itemOf: (handler) => ({ hooks: [handler] }) };

export const nestedHooks: HookForm = jsonHooks(NESTED, {
  usersOwn,
  added: withRule,
  removed: (text, keep, rule) => withoutRule(text, rule, keep),
});
