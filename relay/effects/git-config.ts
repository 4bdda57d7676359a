// Git's configuration as one git command would see it: its files, what the call set earlier, and its own options.
import type { Analysis } from './analysis.ts';
import { absolute, normalise } from './files.ts';
import type { Running } from './invoke.ts';
import { FILE_LIMITS } from './limits.ts';
import { compilePattern } from './shell/pattern.ts';
import { getVariable } from './shell/scope.ts';
import { hasMark, UNKNOWN_VALUE } from './value.ts';

export interface GitSetting {
  /** Such as `remote.Origin.url`. The first and last parts are in lower case. */
  key: string;
  /** Undefined where the call has unset it. */
  value: string | undefined;
  /** Absent for what the call itself sets. */
  source?: { path: string; line: number };
}

/** As in git. */
const DEEPEST_INCLUDE = 10;
const MOST_FILES = 50;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', b: '\b', '\n': '' };

/** What `git config` has set earlier in a call, by file. */
const setByCall = new WeakMap<Analysis, Map<string, GitSetting[]>>();

const canonicalKey = (key: string): string => key.replace(/^[^.]*|\.[^.]*$/g, (part) => part.toLowerCase());

const unquote = (value: string): string =>
  value.trim().replace(/\\(.)|"/gs, (_, escaped?: string) => (escaped ? (ESCAPES[escaped] ?? escaped) : ''));

export function parseConfig(text: string, path: string): GitSetting[] {
  const entry =
    /\[([\w.-]+)(?:[ \t]+"((?:\\.|[^"\\\n])*)")?\]|([a-z][\w-]*)[ \t]*(?:=((?:\\[\s\S]|"(?:\\[\s\S]|[^"\\\n])*"|[^"\\\n#;])*))?|[#;].*|\n/gi;
  const settings: GitSetting[] = [];
  let section = '';
  let line = 1;
  for (const [whole, name, subsection, key, value = 'true'] of text.matchAll(entry)) {
    if (name) section = name.toLowerCase() + (subsection === undefined ? '' : `.${subsection.replace(/\\(.)/g, '$1')}`);
    if (key) settings.push({ key: `${section}.${key.toLowerCase()}`, value: unquote(value), source: { path, line } });
    line += whole.split('\n').length - 1;
  }
  return settings;
}

function gitFolderOf({ builder, context, run, values }: Running): string {
  const named = values('--git-dir').at(-1) ?? run.env.get('GIT_DIR');
  if (named) return builder.look(named).real;
  const { real } = builder.look('.');
  const repository = hasMark(real) ? undefined : context.analysis.world.repository(real);
  return repository ? (repository.commonDir ?? `${repository.root}/.git`) : `${real}/.git`;
}

function userFiles({ context, run: { env } }: Running): string[] {
  const home = env.get('HOME') ?? context.analysis.world.home;
  const named = env.get('GIT_CONFIG_GLOBAL');
  return named ? [named] : [`${env.get('XDG_CONFIG_HOME') ?? `${home}/.config`}/git/config`, `${home}/.gitconfig`];
}

const systemFile = ({ run }: Running): string => run.env.get('GIT_CONFIG_SYSTEM') ?? '/etc/gitconfig';

function besideFile(path: string, file: string, { context }: Running): string {
  const expanded = path.replace(/^~(?=\/)/, () => context.analysis.world.home);
  return normalise(absolute(expanded, file.slice(0, file.lastIndexOf('/'))));
}

/** A condition other than the repository's folder is taken to hold. */
function isIncluded(key: string, file: string, running: Running): boolean {
  if (key === 'include.path') return true;
  const condition = /^includeif\.(.*)\.path$/s.exec(key)?.[1];
  const folder = condition && /^gitdir(?:\/i)?:(.*)$/s.exec(condition)?.[1];
  if (!folder) return condition !== undefined;
  const start = /^[~.]?\//.test(folder) ? besideFile(folder, file, running) : `*/${folder}`;
  const pattern = folder.endsWith('/') ? `${start.replace(/\/$/, '')}/*` : start;
  return compilePattern(pattern.replaceAll('**/', '*').toLowerCase())(gitFolderOf(running).toLowerCase());
}

function commandLineSettings({ args, run: { env }, context }: Running): GitSetting[] {
  const settings: GitSetting[] = [];
  const count = Math.min(Number(env.get('GIT_CONFIG_COUNT') ?? 0), env.size);
  for (let index = 0; index < count; index++)
    settings.push({ key: env.get(`GIT_CONFIG_KEY_${index}`) ?? '', value: env.get(`GIT_CONFIG_VALUE_${index}`) });
  for (const [, key = '', value] of env.get('GIT_CONFIG_PARAMETERS')?.matchAll(/'([^'=]+)(?:'='|=)([^']*)'/g) ?? [])
    settings.push({ key, value });
  const words = args.map(({ text }) => text);
  for (let at = 0; words[at]?.[0] === '-'; at++) {
    const [option = '', attached] = (words[at] as string).split(/=(.*)/s);
    const takesValue = /^(?:-[cC]|--(?:config-env|git-dir|work-tree|namespace|attr-source))$/.test(option);
    const [key = '', value = 'true'] = (attached ?? (takesValue ? words[++at] : '') ?? '').split(/=(.*)/s);
    if (option === '-c') settings.push({ key, value });
    if (option !== '--config-env') continue;
    const [variable = UNKNOWN_VALUE] = getVariable(value, context.scope, context.analysis.world) ?? [];
    settings.push({ key, value: variable.text });
  }
  return settings.map(({ key, value }) => ({ key: canonicalKey(key), value }));
}

/** Every setting in the order that git reads them, so the last for a key holds. */
export function gitSettings(running: Running): GitSetting[] {
  const { builder, context } = running;
  const { analysis, scope } = context;
  let filesRead = 0;

  const withIncludes = (settings: readonly GitSetting[], file: string, depth: number): GitSetting[] =>
    settings.flatMap((setting) =>
      setting.value && depth < DEEPEST_INCLUDE && isIncluded(setting.key, file, running)
        ? read(besideFile(setting.value, file, running), depth + 1)
        : [setting],
    );

  function read(file: string, depth: number): GitSetting[] {
    if (scope.elsewhere || ++filesRead > MOST_FILES) return [];
    const { real, kind } = builder.look(file);
    const onDisk = kind === 'file' ? analysis.world.disk.readText(real, FILE_LIMITS.bytes) : undefined;
    // The call may have appended to the file, so what is on disk still counts.
    const text = `${onDisk ?? ''}\n${builder.saved(real)?.text ?? ''}`.replaceAll('\r\n', '\n');
    analysis.spend('expansion', text.length);
    return withIncludes([...parseConfig(text, real), ...(setByCall.get(analysis)?.get(real) ?? [])], file, depth);
  }

  const system = running.run.env.has('GIT_CONFIG_NOSYSTEM') ? [] : [systemFile(running)];
  const files = [...system, ...userFiles(running), `${gitFolderOf(running)}/config`];
  return [...files.flatMap((file) => read(file, 0)), ...withIncludes(commandLineSettings(running), '/', 0)];
}

/** Remembers a setting for the git commands that follow in the call. It goes to the repository's file by default. */
export function noteGitSetting(key: string, value: string | undefined, running: Running, file?: string): void {
  const { analysis, scope } = running.context;
  if (scope.elsewhere) return;
  const { real } = running.builder.look(file ?? `${gitFolderOf(running)}/config`);
  const byFile = setByCall.get(analysis) ?? new Map<string, GitSetting[]>();
  const settings = byFile.get(real) ?? [];
  settings.push({ key: canonicalKey(key), value });
  setByCall.set(analysis, byFile.set(real, settings));
}

/** Remembers what a `git config` command sets or unsets. */
export function noteGitConfig(running: Running): void {
  const { operands, parsed, has, values } = running;
  const words = [...parsed.subcommand.slice(1), ...operands.map(({ text }) => text)];
  const verb = words[0]?.includes('.') ? undefined : words.shift();
  const [key, value] = words;
  const unsets = verb === 'unset' || parsed.hasAny(['--unset', '--unset-all']);
  const sets = (verb ?? 'set') === 'set' && value !== undefined;
  if (!key || !(sets || unsets) || parsed.hasAny(['--get', '--get-all', '--get-regexp'])) return;
  const shared = has('--system') ? systemFile(running) : has('--global') ? userFiles(running).at(-1) : undefined;
  noteGitSetting(key, unsets ? undefined : value, running, values('--file').at(-1) ?? shared);
}
