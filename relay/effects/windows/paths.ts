// Windows' paths and variables, in the terms of the machine that Holdgate runs on. Drives are where WSL mounts them.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { normalise } from '../files.ts';
import { expandGlob } from '../shell/glob.ts';
import { hasWildcard, markWildcards } from '../shell/pattern.ts';
import { getVariable } from '../shell/scope.ts';
import { hasMark, literal, NAME, type Value } from '../value.ts';

const WINDOWS_TEMP = /^\/mnt\/[a-z]\/(?:users\/[^/]+\/appdata\/local|windows)\/temp(?=\/|$)/i;

/** PowerShell takes a backslash for a slash on every system. */
export function localPath(written: string, { analysis: { world } }: Context): string {
  const [temp] = world.tempDirs;
  const path = written
    .replaceAll('\\', '/')
    .replace(/^(?:[\w.]+\/)?filesystem::|^\/\/[?.]\/(?=[a-z]:)|^\/\/wsl(?:\$|\.localhost)\/[^/]+/i, '')
    .replace(/^([a-z]):\/?/i, (_, drive: string) => `/mnt/${drive.toLowerCase()}/`)
    .replace(/^temp:/i, () => `${temp}/`)
    .replace(/^~(?=\/|$)/, () => world.home)
    .replace(/^nul:?$/i, '/dev/null');
  if (!/\/temp\b/i.test(path) || path[0] !== '/') return path;
  const plain = normalise(path);
  const own = `${world.home}/AppData/Local/Temp`;
  const start = `${plain}/`.startsWith(`${own}/`) ? own : WINDOWS_TEMP.exec(plain)?.[0];
  const isProject = world.roots.some((root) => start && root.startsWith(start));
  return start && !isProject ? temp + plain.slice(start.length) : path;
}

/** A native program's argument is changed only if it looks like a path, since a backslash also escapes in patterns and code. */
export function localArgument(word: Value, context: Context): Value {
  const [, option = '', rest = ''] = /^(--?[\w-]+=|@)?(.*)$/s.exec(word.text) ?? [];
  const isPath =
    /^(?:[a-z]:(?:\\|\/|$)|\.{1,2}\\|~(?:[\\/]|$))[^\n"|]*$/i.test(rest) || /^[^\s"'|^$()[\]{}<>;,]+$/.test(rest);
  return isPath && /\\|^~|^[a-z]:\//i.test(rest) ? { ...word, text: option + localPath(rest, context) } : word;
}

/** The files that a path with wildcards names. Unlike in bash, `*` may match a leading dot. */
export function expandWildcards(path: Value, context: Context, showsHidden: boolean): Value[] {
  const { scope, analysis } = context;
  if (!hasWildcard(path.text)) return [path];
  const pattern = path.text.replace(/(?<=^|\/)\*\.\*$/, '*');
  const folder = pattern.slice(0, pattern.lastIndexOf('/') + 1);
  const name = pattern.slice(folder.length);
  const allOf = name === '*' && !hasWildcard(folder) ? folder || '.' : undefined;
  const hidden =
    showsHidden && name[0] === '*' ? [`${folder}.${name}`, ...(name[1] === '.' ? [folder + name.slice(1)] : [])] : [];
  const matches = hasMark(pattern) ? [] : [pattern, ...hidden].flatMap((each) => expandGlob(each, scope.cwd, analysis));
  const texts = matches.length > 0 ? [...new Set(matches)] : [allOf ? pattern : markWildcards(pattern, NAME)];
  return texts.map((text) => ({ text, from: path.from, ...(allOf && { allOf }) }));
}

/** Windows ignores the case of a variable's name. */
export function environmentVariable(name: string, { scope, analysis: { world } }: Context): Value {
  const upper = name.toUpperCase();
  const spelt = scope.exported.has(name) ? name : [...scope.exported.keys()].find((key) => key.toUpperCase() === upper);
  const known = /^[A-Z_]/.test(upper) ? getVariable(spelt ?? upper, scope, world)?.[0] : undefined;
  const usual: Record<string, string> = {
    USERPROFILE: world.home,
    HOMEPATH: world.home,
    HOMEDRIVE: '',
    TEMP: world.tempDirs[0],
    TMP: world.tempDirs[0],
    APPDATA: `${world.home}/AppData/Roaming`,
    LOCALAPPDATA: `${world.home}/AppData/Local`,
    USERNAME: NAME,
    COMPUTERNAME: NAME,
    SYSTEMDRIVE: 'C:',
    SYSTEMROOT: 'C:\\Windows',
    WINDIR: 'C:\\Windows',
    PROGRAMFILES: 'C:\\Program Files',
    PROGRAMDATA: 'C:\\ProgramData',
    COMSPEC: 'cmd',
  };
  return known ?? literal(usual[upper] ?? UNKNOWN);
}
