import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** Every copy of a program on PATH, in order. Relative entries are skipped, since a project could supply their files. */
export function findOnPath(program: string, path = ''): string[] {
  const folders = path.split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, program)).filter(existsSync);
}
