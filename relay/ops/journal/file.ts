import { appendFileSync, copyFileSync, lstatSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { JournalBody } from '../../../schema/record.ts';
import type { World } from '../../effects/world.ts';
import { localTime } from '../wording.ts';
import { keepOutsideProject } from './link.ts';

const SEPARATOR = '\n---\n\n';

/** In the folder that the agent was started in, even when a subagent works in another worktree. */
export const journalPath = ({ roots }: World): string => join(roots.at(-1) ?? roots[0], '.claude/session-journal.md');

/** Escapes the lines of a result that would look like an entry's heading or separator. */
export function formatEntry({ subagent, task, text }: JournalBody, time: number): string {
  const body = text.replace(/\r\n?/g, '\n').replace(/^(?=---[ \t]*$|## \d{4}-\d\d-\d\d )/gm, '\\');
  return `## ${localTime(time)} -- ${subagent} (${task})\n\n${body}\n`;
}

const olderPath = (path: string): string => path.replace(/\.md$/, '.1.md');

/** Takes a journal that lies in the project as a file out of it. */
export function moveJournalOut(world: World): void {
  const path = journalPath(world);
  for (const file of [path, olderPath(path)]) {
    if (lstatSync(file, { throwIfNoEntry: false })?.isFile()) keepOutsideProject(file, world);
  }
}

export function appendToJournal(world: World, entry: JournalBody, time: number, maxBytes: number): void {
  const path = journalPath(world);
  const kept = keepOutsideProject(path, world);
  const text = formatEntry(entry, time);
  const size = lstatSync(kept, { throwIfNoEntry: false })?.size ?? 0;
  const rolls = size > 0 && size + Buffer.byteLength(SEPARATOR + text) > maxBytes;
  if (rolls) {
    copyFileSync(kept, keepOutsideProject(olderPath(path), world));
    truncateSync(kept);
  }
  appendFileSync(kept, size === 0 || rolls ? text : SEPARATOR + text, { mode: 0o600 });
}
