// Finds and reads the files that a policy's `include` names.
import { realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { UserError } from '../base/errors.ts';
import { canonical, expandBraces, parseWildcard } from '../base/glob.ts';
import { isWithin } from '../base/paths.ts';
import { quoted } from '../base/text.ts';
import { realDisk } from '../host/disk.ts';

export interface IncludedFile {
  file: string;
  /** With links resolved, so that a file is known under any of its names. */
  real: string;
  text: string;
}

/** The files that a glob names from the folder of the file `from`, in order. Throws what is wrong with them. */
export type ReadIncluded = (from: string, glob: string) => IncludedFile[];

interface IncludeLimits {
  /** Of all included files together. */
  maxBytes: number;
  /** Set for a repository's policy, whose files must all lie in the policy's folder. */
  isConfined: boolean;
  /** Hears of each file and folder before it is looked at. */
  onRead?: ((path: string) => void) | undefined;
}

const MAX_FILES = 200;
const MAX_LOOKS = 2000;
/** Errors quote what they find, so no other kind of file is opened. */
export const POLICY_FILE = /\.(?:ya?ml|json)$/i;

export const hasWildcard = (glob: string): boolean => /[*?[]/.test(glob);

export function filesIncludedBy(policyFile: string, { maxBytes, isConfined, onRead }: IncludeLimits): ReadIncluded {
  const root = resolve(dirname(policyFile));
  const texts = new Map<string, string>();
  let bytes = 0;
  let looks = 0;

  function look(path: string): { real: string; isFolder: boolean } | undefined {
    const outside = (): UserError =>
      new UserError(`${path} leads out of the repository, and a repository's policy includes only its own files.`);
    if (++looks > MAX_LOOKS) throw new UserError(`This looks at more than ${MAX_LOOKS} paths. Name fewer folders.`);
    if (isConfined && !isWithin(resolve(path), root)) throw outside();
    onRead?.(path);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    const real = realpathSync.native(path);
    if (isConfined && !isWithin(real, realpathSync.native(root))) throw outside();
    return { real, isFolder: stats.isDirectory() };
  }

  /** As in a shell, a wildcard passes over hidden names, which editors and macOS leave beside a file. */
  function find(folder: string, names: readonly string[]): string[] {
    const [name, ...rest] = names;
    if (name === undefined) return [folder];
    if (!hasWildcard(name)) return find(join(folder, name), rest);
    if (!look(folder)?.isFolder) return [];
    const entries = [...(realDisk.entries?.(folder) ?? [])].filter(([entry]) => entry[0] !== '.' || name[0] === '.');
    if (name === '**') {
      const below = entries.flatMap(([entry, kind]) => (kind === 'directory' ? find(join(folder, entry), names) : []));
      return [...find(folder, rest.length > 0 ? rest : ['*']), ...below];
    }
    const wildcard = parseWildcard(canonical(name, true));
    return entries
      .filter(([entry, kind]) => (rest.length > 0 ? kind !== 'file' : POLICY_FILE.test(entry)))
      .filter(([entry]) => wildcard.test(canonical(entry, true)))
      .flatMap(([entry]) => find(join(folder, entry), rest));
  }

  function read(file: string, glob: string): IncludedFile[] {
    const found = look(file);
    // In `*/rules.yaml`, a folder need not have the file. A link that leads nowhere is still a mistake.
    if (!found && hasWildcard(glob) && !realDisk.kind(file)) return [];
    if (!found) throw new UserError(`${file} does not exist. A path starts from the folder of the file that names it.`);
    if (found.isFolder) throw new UserError(`${file} is a folder. Name its files, as in "${join(glob, '*.yaml')}".`);
    const { real } = found;
    if (!POLICY_FILE.test(real)) throw new UserError(`${file} is not a .yaml, .yml or .json file.`);
    const text = texts.get(real) ?? realDisk.readText(real, maxBytes - bytes);
    if (text === undefined)
      throw new UserError(`${file} cannot be read, or takes the included files past ${maxBytes} bytes in all.`);
    if (!texts.has(real)) bytes += Buffer.byteLength(text);
    if (texts.set(real, text).size > MAX_FILES) throw new UserError(`A policy includes at most ${MAX_FILES} files.`);
    return [{ file, real, text }];
  }

  return (from, glob) => {
    if (glob.includes('\\')) throw new UserError(`${quoted(glob)} has a backslash. Folders are separated by "/".`);
    const files = expandBraces(glob)
      .flatMap((each) => find(isAbsolute(each) ? '/' : dirname(from), each.split('/')).sort())
      .flatMap((file) => read(file, glob));
    if (files.length === 0) throw new UserError(`No file matches ${quoted(glob)} in ${resolve(dirname(from))}.`);
    return files;
  };
}
