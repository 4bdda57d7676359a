// What each role in the table of programs does to files and hosts.
import { absolute } from './files.ts';
import type { Running } from './invoke.ts';
import type { Role } from './programs/row.ts';
import { globsTest, RSYNC_FILTERS } from './special/listings.ts';
import type { FoundEntry } from './step.ts';
import { baseName, EVERY, FOUND, UNKNOWN_VALUE, type Value } from './value.ts';

const remoteAddress = /^(?:[a-z][a-z\d+]*:\/\/|[^/:]+:)/i;

const isRemote = (text: string, { parsed }: Running): boolean =>
  parsed.spec.row.remote === true && remoteAddress.test(text);

function isRecursive({ usage, parsed }: Running): boolean {
  return usage.recursive === true || parsed.hasAny(usage.recursive);
}

function write(path: string, recursive: boolean, { builder, parsed, has, run }: Running): void {
  const { keeps } = parsed.spec.row;
  if (keeps === true || keeps?.split(' ').some((option) => has(option) || run.args.includes(option)))
    builder.amend(path, recursive);
  else builder.write(path, recursive);
}

/** What a folder's contents become in another. Rules look among the files that both of them have. */
function replacedFiles(source: string, target: string, { builder, context, parsed, values }: Running): string {
  const start = `${target}/`;
  const { real, kind } = builder.look(source);
  const isNarrowed = parsed.hasAny([...RSYNC_FILTERS, '--include', '--ignore-existing', '--no-clobber']);
  if (kind !== 'directory' || isNarrowed) return start + FOUND;
  const isExcluded = globsTest(values('--exclude'));
  const { disk } = context.analysis.world;
  const isInSource = ({ relative }: FoundEntry): boolean =>
    !isExcluded(relative) && disk.kind(`${real}/${relative}`) !== undefined;
  const search = { start, isAimed: true, takes: isInSource, enters: isInSource };
  return context.analysis.files.summaries.tag(start + FOUND, search);
}

/** Where a source lands: in the target if that is a folder, or else at the target itself. */
function destination(source: string, target: string, isFolder: boolean, running: Running): string {
  const name = baseName(isRemote(source, running) ? source.slice(source.indexOf(':') + 1) : source);
  const isContents =
    name === '.' || name === '..' || name === '' || (running.program === 'rsync' && source.endsWith('/'));
  if (isContents) return replacedFiles(source, target, running);
  return isFolder ? `${target}/${name.replaceAll(EVERY, FOUND)}` : target;
}

function transfer(role: Role, source: Value, target: string, isFolder: boolean, running: Running): void {
  const { builder, context } = running;
  const path = destination(source.text, target, isFolder, running);
  if (role === 'link') {
    const { real } = builder.look(path, false);
    builder.replace(path, running.has('-f') && !running.has('-b'));
    context.analysis.files.noteLink(real, running.has('-s') ? source.text : absolute(source.text, builder.cwd));
    return;
  }
  const { real, kind } = builder.look(source.text);
  if (role === 'move' && path === '/dev/null') builder.delete(source.text);
  else if (role === 'move') context.analysis.files.noteMove(real, builder.look(path).real);
  const mayBeFolder = kind === 'directory' || (kind === undefined && role === 'copy' && isRecursive(running));
  write(path, mayBeFolder && !path.endsWith(FOUND), running);
  const content = builder.contentOf(source, context.stdin);
  if (content !== UNKNOWN_VALUE) builder.save(path, content);
}

function applyTransfers(running: Running): void {
  const { assigned, builder, has } = running;
  const sources = assigned.filter(({ role }) => role === 'copy' || role === 'move' || role === 'link');
  const target = assigned.find(({ role }) => role === 'into' || role === 'target');
  if (!target) return;
  const { text } = target.value;
  if (isRemote(text, running)) {
    builder.fetch(text.replace(/:(?!\/\/).*/s, ''));
    const written =
      !text.includes('://') && builder.addRemote('write', text.slice(text.indexOf(':') + 1), false, 'content');
    if (written) written.loses = true;
    return;
  }
  const isFolder =
    target.role === 'into' ||
    sources.length > 1 ||
    text.endsWith('/') ||
    (!has('--no-target-directory') && builder.look(text, !has('--no-dereference')).kind === 'directory');
  for (const { role, value } of sources) transfer(role, value, text, isFolder, running);
}

function applyRole(role: Role, { text, allOf }: Value, running: Running): void {
  const { builder } = running;
  if (text === '-') return;
  switch (role) {
    case 'copy':
    case 'read':
      if (isRemote(text, running) && !text.includes('://'))
        builder.addRemote('read', text.slice(text.indexOf(':') + 1), false, 'content');
      if (isRemote(text, running)) builder.fetch(text.replace(/:(?!\/\/).*/s, ''));
      // A `dir/*` that matches nothing yet is still aimed at all of the folder.
      else if (allOf && text.endsWith('*')) builder.read(allOf, true);
      else builder.read(text, isRecursive(running) && builder.look(text).kind !== 'file');
      return;
    case 'write':
      write(text, false, running);
      return;
    case 'edit':
      builder.edit(text);
      return;
    case 'delete':
      if (isRecursive(running)) builder.delete(allOf ?? text, true);
      else builder.delete(text);
      return;
    case 'move':
      builder.moveAway(text);
      return;
    case 'mkdir':
      builder.makeFolder(text);
      return;
    case 'rmdir':
      builder.removeFolder(text);
      return;
    case 'metadata':
      builder.changeMetadata(text, isRecursive(running));
      return;
    case 'fill':
      builder.fill(text);
      return;
    case 'upload': {
      const file = /^(?:[^=@]*@|[^=]*=[@<])([^;]*)/.exec(text)?.[1];
      // `me@example.com` as plain data names no file, so the bare `name@file` form counts only if the file is there.
      const isFile = file && file !== '-' && (/^@|=[@<]/.test(text) || builder.look(file).kind === 'file');
      if (isFile) builder.read(file);
      else builder.give(text);
      return;
    }
    case 'url':
    case 'host':
      builder.fetch(text);
      return;
    default:
  }
}

export function applyRoles(running: Running): void {
  let emptied: string | undefined;
  let hasTarget = false;
  for (const { role, value } of running.assigned) {
    // All the matches of `dir/*` make one recursive delete.
    if (role === 'delete' && value.allOf !== undefined && value.allOf === emptied && isRecursive(running)) continue;
    emptied = value.allOf;
    hasTarget ||= role === 'target' || role === 'into';
    applyRole(role, value, running);
  }
  if (hasTarget) applyTransfers(running);
}
