// A step that sends data away also reads what was packed into that data, and the secrets in a folder that it sends.
import { posix } from 'node:path';
import { lazy } from '../base/lazy.ts';
import { isWithin } from '../base/paths.ts';
import { absolute, normalise } from './files.ts';
import type { Running } from './invoke.ts';
import { compilePattern } from './shell/pattern.ts';
import { feedersOf } from './shown-output.ts';
import type { Invocation, Step } from './step.ts';
import { hasMark } from './value.ts';

/** A folder is searched from the top down, until this many folders have been listed. */
const MOST_FOLDERS = 256;
const MOST_PATTERNS = 1000;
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

/** The lines of the files that options name. */
function linesOf(lists: readonly string[], cwd: string, { context }: Running): string[] {
  const { files } = context.analysis;
  const texts = lists.map((list) => files.textOnDisk(files.resolve(absolute(list, cwd)).real) ?? '');
  return texts.flatMap((text) => text.split('\n').map((line) => line.trim())).slice(0, MOST_PATTERNS);
}

function exclusionsOf(run: Invocation, cwd: string, running: Running): string[] {
  const filters = valuesOf(run, '--filter');
  const lists = [
    ...valuesOf(run, '--exclude-from'),
    ...filters.flatMap((filter) => /^(?::|dir-merge)\S* (.+)/.exec(filter)?.[1] ?? []),
    ...(run.options.has('--exclude-vcs-ignores') ? ['.gitignore'] : []),
  ];
  // Google's tools take a regex. Its alternatives are read as plain text, since running it could take any time.
  const regexes = /^g(?:sutil|cloud)$/.test(run.program) ? valuesOf(run, '-x') : [];
  return [
    ...valuesOf(run, '--exclude', '--exclude-pattern', '--exclude-path').flatMap((list) => list.split(';')),
    ...filters.flatMap((filter) => /^(?:-|exclude) (.+)/.exec(filter)?.[1] ?? []),
    ...run.args.flatMap((argument) => /^-xr?!(.+)/.exec(argument)?.[1] ?? []),
    ...regexes.flatMap((regex) => regex.split('|').map((part) => `*${part.replace(/\.\*|[\\^$()]/g, '')}*`)),
    ...linesOf(lists, cwd, running),
  ];
}

/** Whether a pattern matches a run of whole names in the path, so that naming a folder covers what is in it. */
function anyPatternTest(patterns: readonly string[]): (path: string) => boolean {
  const tests = patterns.map((pattern) => compilePattern(pattern.replace(/^(?:\.?\/|\*\*\/)|\/$/g, '')));
  return (path) => {
    const names = path.split('/');
    const runs = names.flatMap((_, start) => names.slice(start).map((_, more) => names.slice(start, start + more + 1)));
    return runs.some((run) => tests.some((test) => test(run.join('/')) || test(`./${run.join('/')}`)));
  };
}

/** Whether a step takes a file, which is given from where it runs, or else from the folder that it takes. */
function selectionTest({ run, cwd }: Step, running: Running): (path: string) => boolean {
  if (!run) return () => true;
  // In rsync, `--include '*/'` only opens folders.
  const included = valuesOf(run, '--include', '--include-pattern', '--pattern').filter((each) => !each.endsWith('/'));
  const lists = run.program === 'rsync' ? valuesOf(run, '--files-from') : [];
  const takesTheRest = lists.length === 0 && (included.length === 0 || /^(?:rsync|aws|s3cmd)$/.test(run.program));
  const isIncluded = anyPatternTest([...included, ...linesOf(lists, cwd, running)]);
  const isExcluded = anyPatternTest(exclusionsOf(run, cwd, running));
  return (path) => isIncluded(path) || (takesTheRest && !isExcluded(path));
}

function secretsIn(top: string, step: Step, running: Running): string[] {
  const { analysis } = running.context;
  const { disk } = analysis.world;
  const isTaken = lazy(() => selectionTest(step, running));
  const found: string[] = [];
  const folders = [top];
  for (const folder of folders) {
    const names = disk.list(folder);
    analysis.spend('expansion', names.length);
    for (const name of names) {
      const path = normalise(`${folder}/${name}`);
      if (secretName.test(name) && !harmlessName.test(name) && disk.kind(path) === 'file') {
        const inside = posix.relative(top, path);
        const isSent = isTaken()(isWithin(top, step.cwd) ? posix.relative(step.cwd, path) : inside);
        if (isSent && found.push(path) === MOST_SECRETS) return found;
      } else if (folders.length < MOST_FOLDERS && !/.\.\w{2,5}$/.test(name) && !unsearched.test(name)) {
        if (disk.kind(path) === 'directory') folders.push(path);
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
    // A name such as `all.tgz.gpg` is taken for `all.tgz` in another wrapping.
    const isRead = (path: string): boolean =>
      reads.some(
        ({ real, recursive }) => real === path || real.startsWith(`${path}.`) || (recursive && isWithin(path, real)),
      );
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
