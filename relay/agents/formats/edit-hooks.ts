// Adds Holdgate's hooks to the text of a settings file and removes them, leaving the rest as the user wrote it.
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { type Entry, type Handler, seesEveryCall } from './hook-entries.ts';
import { append, remove } from './json-text.ts';
import { isObject, parseValidJson, type Settings, type SettingsFile } from './settings-file.ts';

/** Where a hook stands in the list of its event. */
export interface Layout {
  entriesIn(settings: Settings): Entry[];
  itemOf(handler: Handler): object;
}

/** The user's own empty containers, which an uninstall must not take for leftovers of ours. */
export function emptyContainers({ hooks }: Settings): string[] {
  if (!isObject(hooks)) return [];
  const events = Object.keys(hooks);
  return events.length === 0 ? ['hooks'] : events.filter((event) => isDeepStrictEqual(hooks[event], []));
}

function removeEntries(
  { entriesIn }: Layout,
  original: string,
  shouldRemove: (entry: Entry) => boolean,
  keep: readonly string[],
): string {
  let text = original;
  for (;;) {
    const settings = parseValidJson(text);
    const entry = entriesIn(settings).findLast(shouldRemove);
    if (!entry) return text;
    const { event, groupIndex, handlerIndex, group } = entry;
    // Remove the largest container that holds nothing but this entry.
    const holdsMore = [
      Object.keys(settings.hooks).length > 1 || keep.includes('hooks'),
      settings.hooks[event].length > 1 || keep.includes(event),
      group.hooks.length > 1,
    ];
    const depth = [1, 2, 3, 5][holdsMore.lastIndexOf(true) + 1];
    text = remove(text, ['hooks', event, groupIndex, 'hooks', handlerIndex].slice(0, depth));
  }
}

export const withoutEntries = (layout: Layout, text: string, keep: readonly string[]): string =>
  removeEntries(layout, text, () => true, keep);

/** Leaves exactly one entry for each event. Those that are already right stay where they are. */
export function withEntries(
  layout: Layout,
  file: SettingsFile,
  wanted: ReadonlyMap<string, Handler>,
  keep: readonly string[],
): string {
  const { hooks = {} } = file.settings;
  if (!isObject(hooks)) throw new UserError(`${file.path}: "hooks" must be an object.`);
  const wrong = [...wanted.keys()].find((event) => event in hooks && !Array.isArray(hooks[event]));
  if (wrong) throw new UserError(`${file.path}: "hooks.${wrong}" must be a list.`);

  const present = layout.entriesIn(file.settings);
  const settled = [...wanted.keys()].filter((event) => {
    const [entry, ...others] = present.filter((one) => one.event === event);
    return entry && others.length === 0 && seesEveryCall(entry) && isDeepStrictEqual(entry.handler, wanted.get(event));
  });
  let text = removeEntries(
    layout,
    file.text?.trim() ? file.text : '{}\n',
    ({ event }) => !settled.includes(event),
    keep,
  );
  for (const [event, handler] of wanted) {
    if (settled.includes(event)) continue;
    const groups = parseValidJson(text).hooks;
    const group = layout.itemOf(handler);
    if (!groups) text = append(text, [], { [event]: [group] }, 'hooks');
    else text = event in groups ? append(text, ['hooks', event], group) : append(text, ['hooks'], [group], event);
  }
  return text;
}
