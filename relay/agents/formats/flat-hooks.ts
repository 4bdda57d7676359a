// Hooks as `hooks.<Event>[]` beside `version: 1`, in a JSON file that the user may also write.
import { messageOf } from '../../base/errors.ts';
import type { Obstacle } from '../wiring.ts';
import type { Layout } from './edit-hooks.ts';
import { entriesIn } from './hook-entries.ts';
import type { HookForm } from './hook-form.ts';
import { append, remove } from './json-text.ts';
import { jsonHooks } from './nested-hooks.ts';
import { isObject, parseValidJson, readSettings, type Settings, type Syntax } from './settings-file.ts';

/** Each entry is read as a group of one, which carries its own matcher. `type` may be left out. */
const asGroup = (entry: unknown): unknown =>
  isObject(entry) ? { matcher: entry.matcher, hooks: [{ type: 'command', ...entry }] } : entry;

export function flatEntriesIn({ hooks }: Settings): ReturnType<typeof entriesIn> {
  const lists = Object.entries(isObject(hooks) ? hooks : {});
  return entriesIn({
    hooks: Object.fromEntries(lists.map(([event, list]) => [event, Array.isArray(list) ? list.map(asGroup) : []])),
  });
}

const FLAT: Layout = { entriesIn: flatEntriesIn, itemOf: (handler) => handler };

export const flatHooks: HookForm = jsonHooks(FLAT, {
  usersOwn: (settings) => ('version' in settings ? ['version'] : []),
  added: ({ settings }, text) => ('version' in settings ? text : append(text, [], 1, 'version')),
  removed(text, keep) {
    const settings = parseValidJson(text);
    const isNeeded = keep.includes('version') || 'hooks' in settings;
    return 'version' in settings && !isNeeded ? remove(text, ['version']) : text;
  },
});

/** What keeps the agent, which is called `title`, from loading a file that holds Holdgate's hooks. */
export function flatFileObstacles(path: string, title: string, syntax?: Syntax): Obstacle[] {
  try {
    const { settings } = readSettings(path, syntax);
    if (flatEntriesIn(settings).length === 0 || settings.version === 1) return [];
    return [{ problem: `${path}: "version" is not 1, so ${title} may drop the file.`, fix: 'Set it to 1.' }];
  } catch (error) {
    return [{ problem: `${messageOf(error)} ${title} loads no hooks from it.`, fix: 'Mend the file.' }];
  }
}
