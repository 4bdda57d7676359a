import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import type { Disk } from '../../effects/world.ts';
import { fileStamp } from '../../host/files.ts';
import type { FolderPacks } from './tables.ts';

const MAX_FILES = 500;
const MAX_FILE_BYTES = 256_000;
const MAX_DEPTH = 4;

/** Links are not followed: a clone could otherwise put any file of the user's before the model. */
function filesIn(folder: string, disk: Disk, depth: number = MAX_DEPTH): string[] {
  if (depth === 0 || disk.kind(folder) !== 'directory') return [];
  return disk
    .list(folder)
    .toSorted()
    .map((name) => join(folder, name))
    .flatMap((path) => (/\.md$/i.test(path) && disk.kind(path) === 'file' ? path : filesIn(path, disk, depth - 1)));
}

/** Changes whenever a pack does, and is empty when there is none. */
export function folderStamp(folder: string, disk: Disk): string {
  const stamps = filesIn(folder, disk).map((path) => `${path} ${fileStamp(path)}`);
  return stamps.length > 0 ? sha256(stamps.join('\n')) : '';
}

export async function readFolder(folder: string, disk: Disk): Promise<FolderPacks> {
  const { parsePackFile } = await import('./pack-file.ts');
  const files = filesIn(folder, disk);
  const found: FolderPacks = { packs: [], problems: [] };
  if (files.length > MAX_FILES) found.problems.push(`${folder}: only its first ${MAX_FILES} files are read`);
  for (const path of files.slice(0, MAX_FILES)) {
    try {
      const content = disk.readText(path, MAX_FILE_BYTES);
      if (content === undefined) throw new Error(`it is not a readable file of at most ${MAX_FILE_BYTES} bytes`);
      const pack = parsePackFile(path, content);
      if (pack) found.packs.push(pack);
    } catch (error) {
      found.problems.push(`${path} is skipped: ${messageOf(error).split('\n')[0]}`);
    }
  }
  return found;
}
