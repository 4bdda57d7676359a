// Holdgate's entries in the `hooks.<Event>[].hooks[]` shape that agents share.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { type Home, LAUNCHER_NAME } from '../../host/home.ts';
import { append, remove } from '../../setup/install/json-text.ts';
import type { Place } from '../wiring.ts';
import { isObject, parseSound, type Settings, type SettingsFile } from './settings-file.ts';

export interface Handler {
  type: 'command';
  command: string;
  args?: string[];
  [setting: string]: unknown;
}

export interface Entry {
  event: string;
  groupIndex: number;
  handlerIndex: number;
  group: Settings & { hooks: unknown[] };
  handler: Handler;
}

const NAMES_LAUNCHER = new RegExp(`/bin/${LAUNCHER_NAME}(?![\\w.-])`);

const isOurs = ({ command }: Handler): boolean => typeof command === 'string' && NAMES_LAUNCHER.test(command);

/**
 * PowerShell has no `test`, and Copilot refuses every call when a hook fails. A backslash escapes nothing there, so it
 * reads the rest of the line as a comment, while other shells read one string and discard it.
 */
const END_FOR_POWERSHELL = String.raw`echo "\" | Out-Null # PowerShell stops here" >/dev/null;`;

/** For a file that is committed, and so has to work for colleagues, with Holdgate or without, in any shell. */
export function committedCommand(home: Home, { userHome }: Place, agent: string, event: string): string {
  const isUsual = home.root === join(userHome, '.holdgate');
  const launcher = isUsual ? `"$HOME/.holdgate/bin/${LAUNCHER_NAME}"` : shellQuote(home.launcher);
  return `${END_FOR_POWERSHELL} test ! -x ${launcher} || exec ${launcher} ${agent} ${event}`;
}

const listAt = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Everybody's. */
export function handlersIn({ hooks }: Settings): Entry[] {
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, groups]) =>
    listAt(groups).flatMap((group, groupIndex) =>
      listAt(isObject(group) && group.hooks).flatMap((handler, handlerIndex) =>
        isObject(handler) ? [{ event, groupIndex, handlerIndex, group, handler } as Entry] : [],
      ),
    ),
  );
}

export const entriesIn = (settings: Settings): Entry[] => handlersIn(settings).filter(({ handler }) => isOurs(handler));

/** Whether an entry sees every call of its event, and is waited for. */
export const isWhole = ({ group, handler }: Entry): boolean =>
  (!group.matcher || group.matcher === '*') &&
  handler.type === 'command' &&
  !(handler.if || handler.async || handler.asyncRewake || handler.once);

/** The user's own empty containers, which an uninstall must not take for leftovers of ours. */
export function emptyContainers({ hooks }: Settings): string[] {
  if (!isObject(hooks)) return [];
  const events = Object.keys(hooks);
  return events.length === 0 ? ['hooks'] : events.filter((event) => isDeepStrictEqual(hooks[event], []));
}

function removeEntries(original: string, isDoomed: (entry: Entry) => boolean, keep: readonly string[]): string {
  let text = original;
  for (;;) {
    const settings = parseSound(text);
    const entry = entriesIn(settings).findLast(isDoomed);
    if (!entry) return text;
    const { event, groupIndex, handlerIndex, group } = entry;
    // The largest container that holds nothing else goes.
    const holdsMore = [
      Object.keys(settings.hooks).length > 1 || keep.includes('hooks'),
      settings.hooks[event].length > 1 || keep.includes(event),
      group.hooks.length > 1,
    ];
    const depth = [1, 2, 3, 5][holdsMore.lastIndexOf(true) + 1];
    text = remove(text, ['hooks', event, groupIndex, 'hooks', handlerIndex].slice(0, depth));
  }
}

export const withoutEntries = (text: string, keep: readonly string[]): string => removeEntries(text, () => true, keep);

/** Leaves exactly one entry for each event. Those that are already right stay where they are. */
export function withEntries(file: SettingsFile, wanted: ReadonlyMap<string, Handler>, keep: readonly string[]): string {
  const { hooks = {} } = file.settings;
  if (!isObject(hooks)) throw new UserError(`${file.path}: "hooks" must be an object.`);
  const wrong = [...wanted.keys()].find((event) => event in hooks && !Array.isArray(hooks[event]));
  if (wrong) throw new UserError(`${file.path}: "hooks.${wrong}" must be a list.`);

  const present = entriesIn(file.settings);
  const settled = [...wanted.keys()].filter((event) => {
    const [entry, ...others] = present.filter((one) => one.event === event);
    return entry && others.length === 0 && isWhole(entry) && isDeepStrictEqual(entry.handler, wanted.get(event));
  });
  let text = removeEntries(file.text?.trim() ? file.text : '{}\n', ({ event }) => !settled.includes(event), keep);
  for (const [event, handler] of wanted) {
    if (settled.includes(event)) continue;
    const groups = parseSound(text).hooks;
    const group = { hooks: [handler] };
    if (!groups) text = append(text, [], { [event]: [group] }, 'hooks');
    else text = event in groups ? append(text, ['hooks', event], group) : append(text, ['hooks'], [group], event);
  }
  return text;
}
