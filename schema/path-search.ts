// What `--path` means in a search of the fleet's activity: a file, a folder, or a glob of `*`, `?` and `**`.
// Brackets and braces are plain characters, since many projects have them in the names of files.
import { AND_BENEATH, touchesPath } from './activity.ts';

/** What a search of the whole repository reads. Nearly every session has one, so it would match every path. */
export const WHOLE_REPOSITORY = `.${AND_BENEATH}`;

const isGlob = (path: string): boolean => /[*?]/.test(path);

/** Takes a path as people type it. A glob without a slash, such as `*.pem`, is for every folder. */
export function searchedPath(typed: string): string {
  const parts = typed.trim().replaceAll('\\', '/').split('/');
  const kept = parts.filter((part, index) => part !== '.' && (part !== '' || index === 0));
  const path = kept.length === 0 ? '.' : kept.join('/') || '/';
  return parts.length === 1 && isGlob(path) ? `**/${path}` : path;
}

export const isFromRoot = (searched: string): boolean => /^([a-z]:)?\//i.test(searched);

/** Only a device knows where its repository and home are, so the fleet cannot shorten such a path itself. */
export const FROM_ROOT_HINT =
  "A path from the root finds only what is outside a session's repository and home. Give the others as src/a.ts or ~/.aws.";

/** The part before the first wildcard's folder, or the whole of a plain path. */
export function folderOfGlob(path: string): string {
  const parts = path.split('/');
  const firstWild = parts.findIndex(isGlob);
  if (firstWild === -1) return path;
  return firstWild === 0 ? '.' : parts.slice(0, firstWild).join('/') || '/';
}

/** The extension, such as `.pem`, that some part of every match has. */
export const endingOfGlob = (path: string): string | undefined =>
  isGlob(path) ? path.match(/\.[^./*?]+$/)?.[0] : undefined;

/** Takes time in proportion to the two lengths multiplied, where a regular expression could take for ever. */
function matchesAll(pattern: string[], items: string[], star: string, fits: (part: string, item: string) => boolean) {
  let reached = [true, ...items.map(() => false)];
  for (const part of pattern) {
    const first = reached.indexOf(true);
    if (first === -1) return false;
    reached = reached.map((_, count, before) =>
      part === star ? count >= first : before[count - 1] === true && fits(part, items[count - 1] ?? ''),
    );
  }
  return reached.at(-1) === true;
}

const fitsName = (part: string, name: string): boolean =>
  isGlob(part)
    ? matchesAll([...part], [...name], '*', (wanted, found) => wanted === '?' || wanted === found)
    : part === name;

/** Whether one of a call's paths is a match, lies beneath one, or is a whole folder that holds what was asked for. */
export function isPathFound(item: string, searched: string): boolean {
  const folder = folderOfGlob(searched);
  if (folder === searched) return touchesPath({ read: [item] }, searched);
  const isWhole = item.endsWith(AND_BENEATH);
  if (isWhole && touchesPath({ read: [folder] }, item.slice(0, -AND_BENEATH.length) || '/')) return true;
  if (/^[/~]/.test(item) && folder === '.' && !searched.startsWith('**/')) return false;
  return matchesAll([...searched.split('/'), '**'], item.split('/'), '**', fitsName);
}
