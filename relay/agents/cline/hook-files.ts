// Cline runs every file in its hooks folder that is named for the event, so Holdgate takes a name that is free.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, UserError } from '../../base/errors.ts';
import type { HookForm } from '../formats/hook-form.ts';
import { readSettingsText } from '../formats/settings-file.ts';

const ENDINGS = ['.sh', '.bash', '.zsh', ''];

const HEADER = '#!/bin/sh\n# Written by `holdgate install`. Where Holdgate is not installed, it does nothing.\n';

/** The last sign starts a comment, which swallows a carriage return that git may add. */
const scriptOf = (command: string): string => `${HEADER}${command} #\n`;

const ONLY_OUR_COMMAND = /^(test ! -x .*\/bin\/holdgate-hook.*) #\n*$/;

interface OwnFile {
  path: string;
  text: string;
  /** Undefined when somebody has edited the file. */
  command: string | undefined;
}

export function ownFiles(folder: string, event: string): OwnFile[] {
  return ENDINGS.flatMap((ending) => {
    const path = join(folder, event + ending);
    const text = attempt(() => readSettingsText(path).text)?.replaceAll('\r\n', '\n');
    return text?.startsWith(HEADER)
      ? [{ path, text, command: ONLY_OUR_COMMAND.exec(text.slice(HEADER.length))?.[1] }]
      : [];
  });
}

function freePath(folder: string, event: string): string {
  // Names that differ only in letter case are one file on macOS.
  const taken = new Set(attempt(() => readdirSync(folder))?.map((name) => name.toLowerCase()));
  const names = ENDINGS.map((ending) => event + ending);
  const free = names.find((name) => !taken.has(name.toLowerCase()));
  if (!free) throw new UserError(`${folder} has hooks of its own under all of these names: ${names.join(', ')}.`);
  return join(folder, free);
}

/** The wiring's path is the hooks folder. */
export const hookFiles: HookForm = {
  hooksAt: ({ events }, folder) =>
    events.flatMap((event) =>
      ownFiles(folder, event).map(({ path, command }) => ({
        event,
        handler: { type: 'command', command: '/bin/sh', args: [path] },
        isNarrowed: command === undefined,
      })),
    ),

  adding(_wiring, folder, wanted) {
    const edits = [...wanted].map(([event, { command }]) => {
      const [own] = ownFiles(folder, event);
      const text = scriptOf(command);
      return { path: own?.path ?? freePath(folder, event), text, changes: text !== own?.text, mode: 0o755 };
    });
    return { edits, before: { existed: false, empty: [] } };
  },

  removing: ({ events }, folder) =>
    events.flatMap((event) => ownFiles(folder, event)).map(({ path }) => ({ path, text: undefined, changes: true })),
};
