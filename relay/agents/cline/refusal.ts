// Cline's own way to refuse a call ends the run, and shows nobody why. So where it is safe, Holdgate instead swaps the
// call's input for one that the tool rejects, and gives the model the reason as context.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../base/errors.ts';
import { ownFiles } from './hook-files.ts';

export const REFUSED_INPUT = { refused_by_holdgate: true } as const;

/** These do nothing without their fields. An MCP server's tool may act on any input. */
const NEEDS_FIELDS = new Set([
  'run_commands',
  'read_files',
  'editor',
  'apply_patch',
  'search_codebase',
  'fetch_web_content',
]);

export interface Folders {
  userHome: string;
  clineHome: string;
  project: string;
}

const pathsIn = (folder: string): string[] =>
  attempt(() => readdirSync(folder))?.map((name) => join(folder, name)) ?? [];

/** Another hook or a plugin could put the input back. If Holdgate's own hook is not found, the folders are wrong. */
function isOnlyHook({ userHome, clineHome, project }: Folders): boolean {
  const [documents, local] = [join(userHome, 'Documents/Cline'), join(project, '.cline')];
  const folders = [clineHome, local, join(project, '.clinerules')].map((one) => join(one, 'hooks'));
  const hooks = [...folders, join(documents, 'Hooks')]
    .flatMap(pathsIn)
    .filter((path) => /\/\s*pretooluse[^/]*$/i.test(path));
  const own = folders.flatMap((folder) => ownFiles(folder, 'PreToolUse')).map(({ path }) => path);
  const plugins = [join(clineHome, 'plugins'), join(local, 'plugins'), join(documents, 'Plugins')].flatMap(pathsIn);
  return own.length > 0 && plugins.length === 0 && hooks.every((path) => own.includes(path));
}

export function refusalOf(reason: string, tool: string | undefined, folders: Folders | undefined): object {
  const canGoOn = tool !== undefined && NEEDS_FIELDS.has(tool) && folders !== undefined && isOnlyHook(folders);
  return canGoOn
    ? { overrideInput: REFUSED_INPUT, contextModification: reason }
    : { cancel: true, errorMessage: reason };
}
