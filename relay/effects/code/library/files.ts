// What both languages do with files and folders.
import { UNKNOWN } from '../../../base/unknown.ts';
import { normalise } from '../../files.ts';
import { expandGlob } from '../../shell/glob.ts';
import { compilePattern, markWildcards } from '../../shell/pattern.ts';
import { baseName, EMPTY, FOUND, hasMark, NAME } from '../../value.ts';
import type { ScriptProcess } from '../script-process.ts';
import { answer, foreign, isNull, NULL, optionsOf, SOMETHING, type Thing, text, textOf } from '../things.ts';
import { argument, asValue, type Call, type Handler, type Handlers, isOn, type Outcome } from './call.ts';

const MOST_ENTRIES = 256;
const MOST_FOLDERS = 96;
/** These hold too many files to go through, and none of the project's own. */
const NOT_WALKED = /^(?:\.git|node_modules|\.?venv)$/;

export const pathOf = (thing: Thing | undefined): string => textOf(thing).replace(/^file:\/\//, '');

/** The path that a call is about comes first, whether it is the object or an argument. */
export const pathArguments = (call: Call): Call =>
  /^(?:Path|\*)?\./.test(call.name) || call.self.kind === 'text' ? { ...call, args: [call.self, ...call.args] } : call;

/** A handler for the first path of a call. A script that has no path there fails, and does nothing. */
export function onPath(work: (path: string, call: Call) => Outcome): Handler {
  return (given) => {
    const call = pathArguments(given);
    const paths = argument(
      call,
      0,
      'path',
      'file',
      'name',
      'src',
      'filename',
      'filepath_or_buffer',
      'path_or_buf',
      'fname',
    );
    const options = (paths?.kind === 'list' ? paths.items : paths ? [paths] : []).flatMap(optionsOf);
    // An open file or a buffer is no path.
    const isPath = (one: Thing): boolean =>
      !isNull(one) && !(one.kind === 'foreign' && /^(?:file$|io\.|sys\.std|process\.std)/.test(one.name));
    return (
      options
        .filter(isPath)
        .map((path) => work(pathOf(path), call))
        .at(-1) ?? undefined
    );
  };
}

export const reads = onPath((path, { process }) => process.read(path));
export const writesUnknown = onPath((path, { process }) => process.write(path));
export const writes = (appends: boolean): Handler =>
  onPath((path, call) => call.process.write(path, asValue(argument(call, 1, 'data')), appends || isOn(call, 'append')));
export const deletes = (isRecursive: (call: Call) => boolean): Handler =>
  onPath((path, call) => call.process.builder.delete(call.process.absolute(path), isRecursive(call)));
export const makesFolder = onPath((path, { process }) => process.builder.makeFolder(process.absolute(path)));
export const removesFolder = onPath((path, call) => {
  const { builder } = call.process;
  if (isOn(call, 'recursive')) builder.delete(call.process.absolute(path), true);
  else builder.removeFolder(call.process.absolute(path));
});
export const changesMetadata = onPath((path, { process }) => process.builder.changeMetadata(process.absolute(path)));
export const entersFolder = onPath((path, { process }) => process.enter(path));
export const transfers = (how: 'copy' | 'move', intoFolder: boolean): Handler =>
  onPath((path, call) => call.process.transfer(how, path, pathOf(argument(call, 1, 'dst', 'target')), intoFolder));

export function link(process: ScriptProcess, target: string, at: string): void {
  const { real } = process.builder.look(process.absolute(at), false);
  process.builder.replace(process.absolute(at));
  process.analysis.files.noteLink(real, target);
}

export const links = onPath((path, call) => link(call.process, path, pathOf(argument(call, 1, 'dst'))));

export function open(process: ScriptProcess, path: string, mode: string): Thing {
  const content = /[wax]/.test(mode) ? SOMETHING : process.read(path);
  if (/[wax+]/.test(mode)) process.write(path, /[wx]/.test(mode) ? EMPTY : undefined, !/[wx]/.test(mode));
  return { ...foreign('file', asValue(content).from), made: [text(path), content] };
}

export const temporary = (process: ScriptProcess, folder?: Thing): string =>
  `${folder ? textOf(folder) : process.analysis.world.tempDirs[0]}/${NAME}`;

/** Only what is there is sure: an earlier command may make what is not. */
export const isA = (kind: 'file' | 'directory'): Handler =>
  onPath((path, { process }) => {
    const found = hasMark(path) ? undefined : process.look(path).kind;
    return answer(found && found === kind);
  });

export const exists: Handler = onPath((path, { process }) => {
  const isThere = !process.context.scope.elsewhere && process.analysis.files.isUntouchedFile(process.absolute(path));
  return answer(isThere || undefined);
});

/** The names in a folder. One partly known name stands for those that are not listed. */
export function namesIn(process: ScriptProcess, folder: string): string[] {
  if (process.look(folder).kind === 'file') return [];
  const names =
    hasMark(folder) || process.context.scope.elsewhere
      ? undefined
      : process.analysis.files.list(process.absolute(folder));
  if (!names || names.length === 0) return [NAME];
  return names.length > MOST_ENTRIES ? [...names.slice(0, MOST_ENTRIES), NAME] : [...names];
}

/** A folder and those beneath it, nearest first. A last one with a mark stands for those that are not listed. */
export function foldersIn(process: ScriptProcess, top: string): string[] {
  const folders = [top];
  for (const folder of folders) {
    for (const name of hasMark(folder) ? [] : (process.analysis.files.list(process.absolute(folder)) ?? [])) {
      const path = `${folder}/${name}`;
      if (NOT_WALKED.test(name) || process.analysis.files.resolve(process.absolute(path), false).kind !== 'directory')
        continue;
      if (folders.push(path) > MOST_FOLDERS) return [...folders, `${top}/${FOUND}`];
    }
  }
  return folders;
}

/** What a pattern matches beneath a folder, spelt from that folder. With no match, the pattern stands for itself. */
export function glob(process: ScriptProcess, pattern: string, folder = '.'): string[] {
  const [, before, choices, after] = /^([^{]*)\{([^{}]*,[^{}]*)\}([^{]*)$/.exec(pattern) ?? [];
  if (choices) return choices.split(',').flatMap((choice) => glob(process, before + choice + after, folder));
  const cwd = normalise(process.absolute(folder));
  if (hasMark(pattern) || hasMark(cwd)) return [markWildcards(pattern, pattern[0] === UNKNOWN ? UNKNOWN : NAME)];
  const expand = (spelt: string): string[] => expandGlob(spelt, cwd, process.analysis);
  const [, top, rest] = /^((?:.*?\/)??)\*\*(?:\/(.*))?$/.exec(pattern) ?? [];
  if (top === undefined) {
    const matches = expand(pattern);
    return matches.length > 0 ? matches : [pattern];
  }
  const last = rest?.replaceAll('**/', '') || '*';
  const matches = (top ? expand(top) : ['']).flatMap((start) => {
    const root = normalise(start[0] === '/' ? start : `${cwd}/${start}`);
    return foldersIn(process, root).flatMap((path) => {
      const prefix = path === root ? start : `${start}${path.slice(root.length + 1)}/`;
      return hasMark(path) ? [`${start}${FOUND}${markWildcards(baseName(last), '')}`] : expand(prefix + last);
    });
  });
  return matches.length > 0 ? matches : [top + last];
}

export const matchesPattern = (name: string, pattern: string): Thing =>
  hasMark(name + pattern) ? SOMETHING : answer(compilePattern(pattern)(name));

export const openFiles: Handlers = {
  'file.{write,writelines,writeFile,appendFile,end} fs.write': ({ made, args, process, name }) => {
    const [file, content] =
      name === 'fs.write' ? [args[0]?.kind === 'foreign' ? args[0].made?.[0] : undefined, args[1]] : [made[0], args[0]];
    const pieces = content?.kind === 'list' ? content.items : content ? [content] : [];
    // The file was emptied when it was opened, so what is not known has to be marked.
    for (const piece of file ? pieces : []) process.fillWith(textOf(file), asValue(piece), true, true);
  },
  'file.{read,readFile}': ({ made }) => made[1],
  'file.{close,flush}': () => NULL,
};
