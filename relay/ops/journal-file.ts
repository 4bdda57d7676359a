import { appendFileSync, closeSync, constants, lstatSync, mkdirSync, openSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { JournalBody } from '../../schema/record.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import type { World } from '../effects/world.ts';
import { readIfPresent } from '../host/files.ts';
import { findWorktree } from '../host/repository.ts';

const SEPARATOR = '\n---\n\n';
const IGNORED = '**/.claude/session-journal*.md';
/** A cloned repository can bring a symlink of that name, to any file of the user's. */
const APPEND = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW;

/** In the folder that the agent was started in, even when a subagent works in another worktree. */
export const journalPath = ({ roots }: World): string => join(roots.at(-1) ?? roots[0], '.claude/session-journal.md');

export function localTime(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * MINUTE_MS);
  return shifted.toISOString().slice(0, 19).replace('T', ' ');
}

/** A result cannot pass for the end of its entry, or the start of another. */
export function formatEntry({ subagent, task, text }: JournalBody, time: number): string {
  const body = text.replace(/\r\n?/g, '\n').replace(/^(?=---[ \t]*$|## \d{4}-\d\d-\d\d )/gm, '\\');
  return `## ${localTime(time)} -- ${subagent} (${task})\n\n${body}\n`;
}

/** In the repository's own exclude file, since a .gitignore would itself be a change. */
function hideFromGit(folder: string, { disk }: World): void {
  const worktree = findWorktree(folder, disk);
  if (!worktree) return;
  const exclude = join(worktree.commonDir, 'info/exclude');
  const text = readIfPresent(exclude)?.toString() ?? '';
  if (text.split(/\r?\n/).includes(IGNORED)) return;
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, `${text === '' || text.endsWith('\n') ? '' : '\n'}${IGNORED}\n`);
}

export function appendToJournal(world: World, entry: JournalBody, time: number, maxBytes: number): void {
  const path = journalPath(world);
  mkdirSync(dirname(path), { recursive: true });
  hideFromGit(dirname(path), world);
  const text = formatEntry(entry, time);
  const size = lstatSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const rolls = size > 0 && size + Buffer.byteLength(SEPARATOR + text) > maxBytes;
  if (rolls) renameSync(path, path.replace(/\.md$/, '.1.md'));
  const file = openSync(path, APPEND, 0o600);
  try {
    appendFileSync(file, size === 0 || rolls ? text : SEPARATOR + text);
  } finally {
    closeSync(file);
  }
}
