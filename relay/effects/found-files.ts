// The files behind a path that a search turns up, for a program that runs them, as in `find -exec bash {} \;`.
import type { Running } from './invoke.ts';
import { hasMark, literal, type Value } from './value.ts';

const MOST_FILES = 16;
const MOST_FOLDERS = 96;
const NOT_SEARCHED = /^(?:\.git|node_modules|\.?venv)$/;

/** The nearest of them, within limits, so the step that runs them stays opaque. */
export function foundFiles({ text }: Value, { builder, context: { analysis, scope } }: Running): Value[] {
  const { files, world } = analysis;
  const selection = hasMark(text) && !scope.elsewhere && files.summaries.select(text, builder.cwd, false, files);
  if (!selection) return [];
  const found = 'paths' in selection ? [...selection.paths()] : [];
  const folders = 'root' in selection ? [{ folder: selection.root, prefix: '' }] : [];
  for (const { folder, prefix } of folders) {
    if (!('search' in selection) || found.length >= MOST_FILES) break;
    for (const name of files.list(folder) ?? []) {
      const path = `${folder}/${name}`;
      const entry = { path, relative: prefix + name, kind: files.resolve(path, false).kind };
      if (entry.kind !== 'directory') {
        if (selection.search.takes(entry, world.disk)) found.push(path);
      } else if (folders.length < MOST_FOLDERS && !NOT_SEARCHED.test(name) && selection.search.enters(entry))
        folders.push({ folder: path, prefix: `${entry.relative}/` });
    }
  }
  return found
    .filter((path) => !hasMark(path))
    .slice(0, MOST_FILES)
    .map(literal);
}
