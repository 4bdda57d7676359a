// Programs that copy bytes in bulk.
import { absolute } from '../files.ts';
import { type Running, withRole } from '../invoke.ts';
import { baseName, FOUND, literal, type Value } from '../value.ts';
import type { Disk } from '../world.ts';
import { unpackOverWorktree } from './git-discard.ts';
import { globsTest, RSYNC_FILTERS } from './listings.ts';

/** In `tar czfC out.tgz src .`, the letters' values follow in the letters' order. */
export function unbundle(args: readonly Value[]): readonly Value[] {
  const [first, ...rest] = args;
  if (!first || !/^[a-z]{1,16}$/i.test(first.text)) return args;
  const options = [...first.text].flatMap((letter) => [
    literal(`-${letter}`),
    ...('fCTXb'.includes(letter) ? rest.splice(0, 1) : []),
  ]);
  return [...options, ...rest];
}

export function tar(running: Running): void {
  const { has, values, operands, builder } = running;
  const folder = values('-C').at(-1);
  const within = (path: string): string => (folder ? absolute(path, folder) : path);
  const creates = has('-c') || has('-r') || has('-u');
  for (const archive of values('-f').filter((path) => path !== '-')) {
    if (creates || has('--delete')) builder.write(archive);
    else builder.read(archive);
  }
  if (creates) {
    for (const { text } of operands) {
      builder.read(within(text), builder.isFolder(within(text)));
      if (has('--remove-files')) builder.moveAway(within(text));
    }
  } else if (has('-x') && !has('-O')) {
    if (values('-f').every((path) => path === '-')) unpackOverWorktree(folder ?? '.', running);
    if (operands.length === 0 || has('--strip-components')) builder.fill(folder ?? '.');
    else for (const { text } of operands) builder.write(within(text));
  }
}

export function unzip({ has, values, builder }: Running): void {
  if (!has('-p') && !has('-c')) builder.fill(values('-d')[0] ?? values('-o')[0] ?? '.');
}

const suffixes: Readonly<Record<string, string>> = { gzip: '.gz', pigz: '.gz', bzip2: '.bz2', xz: '.xz', zstd: '.zst' };

/** gzip and its kin replace each file with another. */
export function compress({ program, has, operands, builder }: Running): void {
  if (has('-c') || has('-t') || has('-l') || has('-o')) return;
  const suffix = has('-d') || !Object.hasOwn(suffixes, program) ? undefined : suffixes[program];
  for (const { text } of operands) {
    if (text === '-') continue;
    if (builder.isFolder(text)) {
      builder.fill(text);
      continue;
    }
    builder.write(suffix ? text + suffix : text.replace(/\.\w+$/, ''));
    if (!has('-k') && !program.endsWith('zstd')) builder.moveAway(text);
  }
}

export function dd({ operands, builder, context }: Running): void {
  const setting = (name: string): string | undefined =>
    operands.findLast(({ text }) => text.startsWith(name))?.text.slice(3);
  const [input, output] = [setting('if='), setting('of=')];
  if (input) builder.read(input);
  if (!output) return;
  builder.write(output);
  builder.save(output, builder.contentOf(literal(input ?? '-'), context.stdin));
}

export function parted({ operands: [device, ...commands], builder }: Running): void {
  const changes = commands.some(({ text }) => /^(?:mk|rm|resize|set|name|toggle)/.test(text));
  if (device && changes) builder.write(device.text);
}

/** What `--delete` removes from a folder: whatever the source lacks, unless it is excluded. */
function extraFiles(source: string, folder: string, { builder, context, values, parsed, run }: Running): string {
  const start = `${folder}/`;
  if (parsed.hasAny(RSYNC_FILTERS)) return start + FOUND;
  const isExcluded = globsTest(run.args.includes('--delete-excluded') ? [] : values('--exclude'));
  const { real, kind } = builder.look(source);
  // Of a source that is remote or not yet made, only the lack of a repository can be assumed.
  const isLacking = (relative: string, disk: Disk): boolean =>
    kind === 'directory'
      ? disk.kind(`${real}/${relative}`) === undefined
      : relative === '.git' && !source.includes(':');
  return context.analysis.files.summaries.tag(start + FOUND, {
    start,
    isAimed: false,
    takes: ({ relative }, disk) => !isExcluded(relative) && isLacking(relative, disk),
    enters: ({ relative }) => !isExcluded(relative),
  });
}

export function rsync(running: Running): void {
  const { builder, has } = running;
  const isLocal = ({ text }: Value): boolean => !/^[^/]*:/.test(text);
  const sources = withRole(running, 'copy');
  const target = withRole(running, 'target').find(isLocal);
  if (has('--remove-source-files')) for (const { text } of sources.filter(isLocal)) builder.moveAway(text);
  if (!has('--delete')) return;
  // Mirroring an empty folder is a known way to empty another.
  const isEmpty = ({ text }: Value): boolean =>
    builder.isFolder(text) && running.context.analysis.files.list(builder.look(text).real)?.length === 0;
  for (const { text } of withRole(running, 'target').filter((each) => !isLocal(each))) {
    // Mirroring into a folder of its own is how sites are deployed. Doing so into a home or a top folder wipes it.
    const folder = text.slice(text.indexOf(':') + 1);
    const isTop = /^(?:[.~]?|\/(?:home\/[^/]+|root|etc|usr|var)?)\/?$/.test(folder);
    const wipes = sources.some((source) => source.text.endsWith('/') && (isTop || isEmpty(source)));
    if (wipes) builder.addRemote('delete', folder || '.', true, 'content');
  }
  if (!target) return;
  for (const source of sources) {
    const { text } = source;
    const folder = text.endsWith('/') ? target.text : `${target.text}/${baseName(text)}`;
    builder.delete(isEmpty(source) ? `${folder}/.` : extraFiles(text, folder, running), true);
  }
}
