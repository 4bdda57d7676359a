// The hosts that git contacts: URLs, and remotes by name, from its configuration and from earlier steps of the call.
import { UNKNOWN } from '../../base/unknown.ts';
import { type GitSetting, gitSettings, noteGitSetting, parseConfig } from '../git-config.ts';
import type { Running } from '../invoke.ts';
import { cloneFolder, currentBranches } from './git-branch.ts';

/** A URL, or `host:path`. Anything else is a folder or a remote's name. */
export function fetchGitAddress(address: string, { builder }: Running): void {
  const url = address.replace(/^\w+::/, '');
  if (/^(?!file:)[a-z+]+:\/\//i.test(url)) builder.fetch(url);
  else if (/^[^/:]{2,}:(?!\/\/)/.test(url.slice(0, 256))) builder.fetch(url.slice(0, url.indexOf(':')));
}

/** Git's settings by key, each with all of its values. */
class Settings {
  readonly #values = new Map<string, string[]>();

  constructor(settings: readonly GitSetting[]) {
    for (const { key, value, source } of settings) {
      // In a file, a repeated key adds a value. Set by a command, it replaces them.
      if (value === undefined) this.#values.delete(key);
      else if (!source || !this.#values.get(key)?.push(value)) this.#values.set(key, [value]);
    }
  }

  all(key: string): readonly string[] {
    return this.#values.get(key) ?? [];
  }

  /** The middle parts of the keys `section.*.name`. */
  subsections(section: string, name: string): string[] {
    return [...this.#values.keys()]
      .filter((key) => key.startsWith(`${section}.`) && key.endsWith(`.${name}`))
      .map((key) => key.slice(section.length + 1, -name.length - 1));
  }

  /** Applies `url.BASE.insteadOf`. The longest prefix wins. */
  rewritten(url: string, name: 'insteadof' | 'pushinsteadof'): string | undefined {
    const [best] = this.subsections('url', name)
      .flatMap((base) => this.all(`url.${base}.${name}`).map((prefix) => ({ base, prefix })))
      .filter(({ prefix }) => url.startsWith(prefix))
      .sort((a, b) => b.prefix.length - a.prefix.length);
    return best && best.base + url.slice(best.prefix.length);
  }
}

/** A worktree that the call has added shares the configuration of the one that it came from. */
function settingsOf(running: Running): Settings {
  const { builder, context } = running;
  const { facts } = context.analysis.files;
  const root = facts.worktreeOf(builder.step.cwd);
  const [home] = facts.get(`repository ${root}`);
  const isMade = root !== undefined && builder.step.branches && !builder.look(`${root}/.git`).kind;
  if (!isMade) return new Settings(gitSettings(running));
  const folder = (home && context.analysis.world.repository(home)?.commonDir) || `${home ?? root}/.git`;
  const run = { ...running.run, env: new Map(running.run.env).set('GIT_DIR', folder) };
  return new Settings([...gitSettings({ ...running, run }), ...gitSettings(running).filter(({ source }) => !source)]);
}

function contact(remote: string, settings: Settings, running: Running, pushes = false): void {
  if (remote === UNKNOWN) return;
  const pushUrls = pushes ? settings.all(`remote.${remote}.pushurl`) : [];
  const urls = pushUrls.length > 0 ? pushUrls : settings.all(`remote.${remote}.url`);
  for (const url of urls.length > 0 ? urls : [remote]) {
    const forPush = pushes && pushUrls.length === 0 ? settings.rewritten(url, 'pushinsteadof') : undefined;
    fetchGitAddress(forPush ?? settings.rewritten(url, 'insteadof') ?? url, running);
  }
}

function defaultRemotes(settings: Settings, pushes: boolean, running: Running): string[] {
  const remotes = settings.subsections('remote', 'url');
  return currentBranches(running).map((branch) => {
    const keys = [...(pushes ? [`branch.${branch}.pushremote`, 'remote.pushdefault'] : []), `branch.${branch}.remote`];
    return (
      keys.flatMap((key) => settings.all(key).slice(-1))[0] ??
      (remotes.length === 1 ? remotes[0] : undefined) ??
      'origin'
    );
  });
}

/** A URL that starts with a dot is on the host of the project's own remote. */
function contactSubmodules(paths: readonly string[], settings: Settings, running: Running): void {
  const { builder, context } = running;
  const { files } = context.analysis;
  const file = `${files.facts.worktreeOf(builder.step.cwd)}/.gitmodules`;
  const text = context.scope.elsewhere || file[0] !== '/' ? '' : (builder.saved(file)?.text ?? files.textOnDisk(file));
  const modules = new Settings(parseConfig(text ?? '', file));
  const wanted = paths.map((path) => `${builder.look(path).real}/`);
  for (const name of new Set([modules, settings].flatMap((each) => each.subsections('submodule', 'url')))) {
    const folder = `${file.replace(/\.gitmodules$/, '')}${modules.all(`submodule.${name}.path`)[0] ?? name}/`;
    if (wanted.length > 0 && !wanted.some((path) => folder.startsWith(path))) continue;
    const [url = ''] = [...settings.all(`submodule.${name}.url`), ...modules.all(`submodule.${name}.url`)];
    contact(url[0] === '.' ? 'origin' : url, settings, running);
  }
}

/** Remembers what `git remote` and its kin change, for the steps that follow. */
function noteRemote(subcommand: string, running: Running): void {
  const [name, value] = running.operands.map(({ text }) => text);
  const set = (key: string, to: string | undefined): void => noteGitSetting(key, to, running);
  if (subcommand === 'remote remove') for (const key of ['url', 'pushurl']) set(`remote.${name}.${key}`, undefined);
  if (value === undefined) return;
  if (subcommand === 'remote add' || (subcommand === 'remote set-url' && !running.has('--delete')))
    set(`remote.${name}.${running.has('--push') ? 'pushurl' : 'url'}`, value);
  else if (subcommand === 'remote rename') set(`remote.${value}.url`, settingsOf(running).all(`remote.${name}.url`)[0]);
  else if (subcommand === 'submodule set-url') set(`submodule.${name}.url`, value);
}

const CONTACTS = /^(?:clone|fetch|pull|push|ls-remote|archive|remote|submodule|subtree|lfs)$/;

export function gitHosts(running: Running): void {
  const { parsed, has, values, builder } = running;
  if (!CONTACTS.test(parsed.subcommand[0] ?? '')) return;
  const subcommand = parsed.subcommand.join(' ');
  const words = running.operands.map(({ text }) => text);
  noteRemote(subcommand, running);
  const settings = settingsOf(running);
  const pushes = subcommand.endsWith('push');
  const reach = (remotes: readonly string[]): void => {
    for (const remote of remotes) {
      const group = settings.all(`remotes.${remote}`).flatMap((names) => names.split(' '));
      for (const each of group.length > 0 ? group : [remote]) contact(each, settings, running, pushes);
    }
  };
  const first = words.slice(0, 1);
  const everyRemote = settings.subsections('remote', 'url');
  const orDefault = (named: readonly string[]): readonly string[] =>
    named.length > 0 ? named : defaultRemotes(settings, pushes, running);
  if (/^(?:fetch|pull|ls-remote|lfs (?:fetch|pull))$/.test(subcommand))
    reach(has('--all') ? everyRemote : has('--multiple') ? words : orDefault(first));
  else if (/^(?:lfs )?push$/.test(subcommand)) reach(orDefault([...first, ...values('--repo')].slice(0, 1)));
  else if (subcommand === 'remote update') reach(words.length > 0 ? words : everyRemote);
  else if (/^remote (?:show|prune)$/.test(subcommand) && !has('-n')) reach(words);
  else if (subcommand === 'remote add' && has('--fetch')) reach(first);
  else if (subcommand === 'archive') reach(values('--remote'));
  else if (/^(?:clone|submodule add|subtree (?:add|pull|push))$/.test(subcommand)) reach(first);
  if (subcommand === 'submodule update') contactSubmodules(words, settings, running);
  else if (
    /^(?:fetch|pull)$/.test(subcommand) &&
    has('--recurse-submodules') &&
    values('--recurse-submodules')[0] !== 'no'
  )
    contactSubmodules([], settings, running);
  if (subcommand === 'clone' && words[0]) {
    const file = `${builder.look(cloneFolder(running)).real}/.git/config`;
    noteGitSetting(`remote.${values('--origin')[0] ?? 'origin'}.url`, words[0], running, file);
  }
}
