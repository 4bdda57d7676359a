// The hosts that package managers and container tools are told to contact.
import { lazy } from '../../base/lazy.ts';
import type { Running } from '../invoke.ts';
import { type PackageSource, packageSources } from '../programs/package-sources.ts';
import { readScriptFile } from '../script-files.ts';
import { fetchGitAddress } from './git-remotes.ts';

const sourcesByProgram = lazy(
  () =>
    new Map(
      Object.entries(packageSources).flatMap(([names, row]) => names.split(' ').map((name) => [name, row] as const)),
    ),
);

const isAmong = (word: string | undefined, list = ''): boolean =>
  word !== undefined && list.split(/\s+/).includes(word);
const FORGES: Readonly<Record<string, string>> = {
  github: 'github.com',
  gitlab: 'gitlab.com',
  bitbucket: 'bitbucket.org',
  gist: 'gist.github.com',
};

/** Finds addresses in words such as `git+https://…`, `name@https://…`, `--index=name=https://…` and `git@host:path`. */
function fetchAddressesIn(word: string, running: Running): void {
  const text = word.slice(0, 4096);
  const urls = [...text.matchAll(/(?<!file):\/\/([^\s,|"'/]+)[^\s,|]*/gi)];
  for (const [, authority] of urls) running.builder.fetch(`https://${authority}`);
  if (urls.length > 0) return;
  const forge = /(?:^|@)(github|gitlab|bitbucket|gist):\w/.exec(text)?.[1];
  if (forge) running.builder.fetch(FORGES[forge] as string);
  else fetchGitAddress(/(?:^|[=+@\s])(git@[\w.-]+:.*)/.exec(text)?.[1] ?? '', running);
}

/** An image's first part is a registry if it has a dot or a port, or is localhost. */
function fetchRegistryOf(image: string | undefined, { builder }: Running): void {
  const host = /^(?:docker:\/\/|oci:\/\/)?(localhost|[^/.:~][^/]*?(?:\.[^/:]+|:\d+)(?::\d+)?)\/./.exec(
    image?.slice(0, 512) ?? '',
  )?.[1];
  if (host && !/^(?:dir|oci|docker-archive|oci-archive|docker-daemon|containers-storage):/.test(host))
    builder.fetch(host);
}

function containerHosts(running: Running): void {
  const { run, values, has, builder } = running;
  const [verb = '', ...rest] = run.operands.filter(
    (word, index) => index > 0 || !/^(?:image|container|buildx|manifest|plugin)$/.test(word),
  );
  const daemon = [...values('--host'), run.env.get('DOCKER_HOST') ?? ''].find((address) =>
    /^(?:tcp|ssh):/.test(address),
  );
  if (daemon) builder.fetch(daemon);
  if (verb === 'login' && rest.length > 0) builder.fetch(rest.at(-1) as string);
  else if (/^(?:run|create|from|install)$/.test(verb)) fetchRegistryOf(rest[0], running);
  else if (/^(?:pull|push|search|imagetools)$/.test(verb) || (verb === 'inspect' && run.operands[0] === 'manifest'))
    for (const image of rest) fetchRegistryOf(image, running);
  else if (/^(?:build|bud|import)$/.test(verb)) {
    fetchAddressesIn(rest[0] ?? '', running);
    const cached = [...values('--cache-from'), ...values('--cache-to')].map((value) => value.replace(/^.*\bref=/, ''));
    for (const image of [...cached, ...(has('--push') ? values('--tag') : [])]) fetchRegistryOf(image, running);
  }
}

/** The arguments that are the package manager's own, and not those of a package that it runs. */
function ownArguments(source: PackageSource, verb: string | undefined, { run }: Running): readonly string[] {
  const dashes = run.args.indexOf('--');
  const args = dashes < 0 ? run.args : run.args.slice(0, dashes);
  if (source.runners !== '*' && !isAmong(verb, source.runners)) return args;
  const start = verb ? args.indexOf(verb) + 1 : 0;
  const takesValue =
    /^(?:-[pifwk]|--(?:package|registry|from|with|spec|python|project|hostname|filename|[\w-]*index[\w-]*|find-links))$/;
  const end = args.findIndex((word, at) => at >= start && word[0] !== '-' && !takesValue.test(args[at - 1] ?? ''));
  return end < 0 ? args : args.slice(0, end + 1);
}

/** A requirements file may name an index, or a package by its address. */
function fetchRequirements(path: string, running: Running): void {
  for (const line of readScriptFile(path, running)?.text.split('\n') ?? [])
    if (line.includes('://')) fetchAddressesIn(line.replace(/(?:^|\s)#.*/, ''), running);
}

function sourceHosts(source: PackageSource, running: Running): void {
  const { run, builder, context } = running;
  const { facts } = context.analysis.files;
  const words = run.operands.filter(
    (_, index) => !run.doubtful.includes(index) || isAmong(run.operands[index], source.verbs),
  );
  if (source.settings && /^(?:config|set|env|source)$/.test(words[0] ?? '')) {
    const addresses = run.args.filter((word) => word.includes('://'));
    const isSource = run.args.some((word) => /registry|index|links|channels|goproxy|mirror|repo|source/i.test(word));
    if (isSource && addresses.length > 0) facts.set(`source ${source.settings}`, ...addresses);
    return;
  }
  const isScript = words[0] === 'run' && !isAmong('run', source.verbs) && source.verbs !== undefined;
  const verb = words.slice(0, 3).find((word) => isAmong(word, source.verbs));
  if (isScript || (source.verbs && !verb && !(source.isBareInstall && words.length === 0))) return;
  const args = ownArguments(source, verb, running);
  for (const [index, word] of args.entries()) {
    const option = word[0] === '-' ? word.split('=', 1)[0] : args[index - 1];
    if (isAmong(option, source.inertOptions)) continue;
    fetchAddressesIn(word, running);
    if (source.settings === 'pip' && word !== option && isAmong(option, '-r --requirement --requirements'))
      fetchRequirements(word.replace(/^--\w+=/, ''), running);
    if (isAmong(verb, source.modules) && (verb === 'get' || word.includes('@')))
      fetchRegistryOf(`${word.replace(/@.*/s, '')}/.`, running);
  }
  for (const option of source.hostOptions?.split(' ') ?? [])
    for (const host of running.values(option)) builder.fetch(host);
  if (verb === 'login' && words[0] === 'registry' && words[2]) builder.fetch(words[2]);
  for (const [name, value] of run.env) {
    if (!source.variables?.test(name)) continue;
    if (/^(?:[\w-]+\.)+[a-z]+$/i.test(value.slice(0, 256))) builder.fetch(value);
    else fetchAddressesIn(value, running);
  }
  for (const address of facts.get(`source ${source.settings}`)) fetchAddressesIn(address, running);
}

export function packageHosts(running: Running): void {
  const { program, run } = running;
  if (/^(?:docker|podman|nerdctl|buildah|finch)$/.test(program)) containerHosts(running);
  else if (/^(?:skopeo|crane|oras|regctl|cosign)$/.test(program))
    for (const image of run.operands) fetchRegistryOf(image, running);
  const source = sourcesByProgram().get(program.replace(/^pip[\d.]+$/, 'pip'));
  if (source && !running.parsed.hasAny(['--offline'])) sourceHosts(source, running);
}
