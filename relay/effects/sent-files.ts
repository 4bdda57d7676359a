// A step that sends data away also reads what was packed into that data, and the secrets in a folder that it sends.
import { isWithin } from '../base/paths.ts';
import { normalise } from './files.ts';
import type { Running } from './invoke.ts';
import { compilePattern } from './shell/pattern.ts';
import { feedersOf } from './shown-output.ts';
import type { Invocation, Step } from './step.ts';
import { baseName, hasMark } from './value.ts';

/** A folder is searched from the top down, until this many folders have been listed. */
const MOST_FOLDERS = 64;
const MOST_SECRETS = 8;
const MOST_SOURCES = 32;

/** Programs whose output holds the files that they read. */
const packer = /^(?:[gb]?(?:sd)?tar|zip|7z[az]?|cp|rsync|cat|dd|base64|gzip|pigz|bzip2|xz|zstd)$/;
/** These name no host, and whatever they read is for a service. */
const uploaders = new Set(['gh', 'az', 'hf', 'huggingface-cli', 'croc', 'wormhole']);
const secretName =
  /^(?:\.env(?:\..+)?|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.git-credentials|\.pgpass|.+\.(?:key|p12|pfx|ppk|tfstate)|.*(?:key|private).*\.pem)$/;
const harmlessName = /\.(?:example|sample|template|tmpl|tpl|dist|defaults|schema|[cm]?js|ts|md)(?:\.|$)|public|pubkey/;
/** Keys in these folders are other people's samples. */
const unsearched = /^(?:\.git|node_modules|vendor|\.?venv|site-packages|target|(?:__)?fixtures(?:__)?|testdata)$/;
const thisMachine = /^(?:(?:.*\.)?localhost|127\.[\d.]+|\[::1\])$/;

const valuesOf = ({ options }: Invocation, ...names: string[]): string[] =>
  names.flatMap((name) => options.get(name) ?? []);

/** The lines of the lists that a program is told to leave out. */
function listedExclusions(run: Invocation, cwd: string, { context }: Running): string[] {
  const { files } = context.analysis;
  const filters = valuesOf(run, '--filter');
  const lists = [
    ...valuesOf(run, '--exclude-from'),
    ...filters.flatMap((filter) => /^(?::|dir-merge)\S* (.+)/.exec(filter)?.[1] ?? []),
    ...(run.options.has('--exclude-vcs-ignores') ? ['.gitignore'] : []),
  ];
  return [
    ...filters.flatMap((filter) => /^(?:-|exclude) (.+)/.exec(filter)?.[1] ?? []),
    ...run.args.flatMap((argument) => /^-xr?!(.+)/.exec(argument)?.[1] ?? []),
    ...lists.flatMap((list) => {
      const { real } = files.resolve(list.startsWith('/') ? list : `${cwd}/${list}`);
      return (files.textOnDisk(real) ?? '').split('\n').map((line) => line.trim());
    }),
  ];
}

/** Whether a step leaves out a path, which is given from the folder that it takes. */
function exclusionTest({ run, cwd }: Step, running: Running): (path: string) => boolean {
  if (!run) return () => false;
  const compile = (patterns: string[]): ((text: string) => boolean)[] =>
    patterns.map((pattern) => compilePattern(pattern.replace(/^(?:\.?\/|\*\*\/)|\/$/g, '')));
  const matches = (tests: ((text: string) => boolean)[], path: string): boolean =>
    tests.some((test) => test(path) || test(baseName(path)) || test(`./${path}`));
  const named = valuesOf(run, '--exclude', '--exclude-pattern', '--exclude-path').flatMap((list) => list.split(';'));
  // Google's tools take a regex. Its alternatives are read as plain text, since running it could take any time.
  const fromRegexes = /^g(?:sutil|cloud)$/.test(run.program)
    ? valuesOf(run, '-x').flatMap((regex) => regex.split('|').map((part) => `*${part.replace(/\.\*|[\\^$()]/g, '')}*`))
    : [];
  const excluded = compile([...named, ...fromRegexes, ...listedExclusions(run, cwd, running)]);
  const included = compile(valuesOf(run, '--include', '--include-pattern', '--pattern'));
  const takesOnlyIncluded = included.length > 0 && !/^(?:rsync|aws|s3cmd)$/.test(run.program);
  return (path) => (takesOnlyIncluded || matches(excluded, path)) && !matches(included, path);
}

function secretsIn(top: string, step: Step, running: Running): string[] {
  const { disk } = running.context.analysis.world;
  const isExcluded = exclusionTest(step, running);
  const found: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const name of disk.list(normalise(`${top}/${folder}`))) {
      const path = folder + name;
      if (secretName.test(name) && !harmlessName.test(name)) {
        const isSent = disk.kind(`${top}/${path}`) === 'file' && !isExcluded(path);
        if (isSent && found.push(`${top}/${path}`) === MOST_SECRETS) return found;
      } else if (folders.length < MOST_FOLDERS && !/.\.\w{1,5}$/.test(name) && !unsearched.test(name)) {
        if (disk.kind(`${top}/${path}`) === 'directory' && !isExcluded(path)) folders.push(`${path}/`);
      }
    }
  }
  return found;
}

const readsOf = ({ paths }: Step): Step['paths'] => paths.filter(({ access }) => access === 'read');

/** The step itself, and the earlier steps that packed or copied files into what it reads. */
function sourcesOf(running: Running): Step[] {
  const { builder, context, args } = running;
  const { steps } = context.analysis;
  const isPacker = ({ run }: Step): boolean => packer.test(run?.program ?? '');
  const packers = steps.slice(-MOST_SOURCES).filter(isPacker);
  const piped = feedersOf(running, [...context.stdin.from, ...args.flatMap(({ stream }) => stream?.from ?? [])]);
  const sources = new Set([builder.step, ...piped.filter(isPacker)]);
  // The loop reaches what it adds, so an archive of a copy is followed too.
  for (const source of sources) {
    const reads = readsOf(source);
    const isRead = (path: string): boolean =>
      reads.some(({ real, recursive }) => real === path || (recursive && isWithin(path, real)));
    for (const step of packers) {
      if (step.paths.some(({ access, real }) => access === 'write' && isRead(real))) sources.add(step);
    }
  }
  return [...sources];
}

function sendsAway({ program, builder, parsed }: Running): boolean {
  if (uploaders.has(program)) return parsed.subcommand.length > 0;
  // What `docker cp` names as a host is a container on this machine.
  return builder.step.hosts.some((host) => !thisMachine.test(host)) && !/^(?:docker|podman|nerdctl|git)$/.test(program);
}

export function addSentFiles(running: Running): void {
  if (!sendsAway(running)) return;
  const { builder } = running;
  for (const step of sourcesOf(running)) {
    for (const { real, recursive } of readsOf(step)) {
      if (hasMark(real)) continue;
      if (!recursive && step !== builder.step) builder.read(real);
      if (recursive) for (const path of secretsIn(real, step, running)) builder.read(path);
    }
  }
}
