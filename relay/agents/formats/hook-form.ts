// How an agent's hooks are kept on disk. Installing, uninstalling and `doctor` know them only through this.
import { removeFile, replaceFile } from '../../host/files.ts';
import type { Install } from '../installs.ts';
import type { Wiring } from '../wiring.ts';
import type { Handler } from './hook-entries.ts';
import { fileBehind, writeSettings } from './settings-file.ts';

export interface WiredHook {
  event: string;
  /** What `doctor` runs to test the hook. */
  handler: Handler;
  /** Set when it misses some calls of its event, or the agent does not wait for it. */
  isNarrowed: boolean;
}

/** What one file is to hold. */
export interface FileEdit {
  path: string;
  /** Undefined when there will be no file. */
  text: string | undefined;
  changes: boolean;
  bom?: boolean;
  /** Left out, the file keeps the mode that it has. */
  mode?: number;
}

export type Before = Install['before'];

/** `path` is the wiring's `settingsPath` or `managedPath`. No method writes, and each throws for a file it cannot read. */
export interface HookForm {
  hooksAt(wiring: Wiring, path: string): WiredHook[];
  /** `earlier` is what the install that is in place recorded. `before` is what an uninstall will be given. */
  adding(
    wiring: Wiring,
    path: string,
    wanted: ReadonlyMap<string, Handler>,
    earlier: Before | undefined,
  ): { edits: FileEdit[]; before: Before };
  removing(wiring: Wiring, path: string, before: Before | undefined): FileEdit[];
}

export function applyEdit({ path, text, changes, bom = false, mode }: FileEdit): void {
  if (!changes) return;
  if (text === undefined) removeFile(fileBehind(path));
  else if (mode === undefined) writeSettings({ path, bom }, text);
  else replaceFile(fileBehind(path), text, mode);
}
