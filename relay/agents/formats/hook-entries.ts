// Holdgate's entries in the `hooks.<Event>[].hooks[]` shape that agents share.
import { join } from 'node:path';
import { shellQuote } from '../../base/shell-quote.ts';
import { type Home, LAUNCHER_NAME } from '../../host/home.ts';
import type { Place } from '../wiring.ts';
import { isObject, type Settings } from './settings-file.ts';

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

/** The launcher as a shell's word that also finds a colleague's. */
export const committedLauncher = (home: Home, { userHome }: Place): string =>
  home.root === join(userHome, '.holdgate') ? `"$HOME/.holdgate/bin/${LAUNCHER_NAME}"` : shellQuote(home.launcher);

/** For a file that is committed, and so has to work for colleagues, with Holdgate or without, in any shell. */
export function committedCommand(home: Home, place: Place, agent: string, event: string): string {
  const launcher = committedLauncher(home, place);
  return `${END_FOR_POWERSHELL} test ! -x ${launcher} || exec ${launcher} ${agent} ${event}`;
}

const listAt = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Every hook in the settings, Holdgate's or not. */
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
export const seesEveryCall = ({ group, handler }: Entry): boolean =>
  (!group.matcher || group.matcher === '*') &&
  handler.type === 'command' &&
  !(handler.if || handler.async || handler.asyncRewake || handler.once);
