import type { Command } from 'commander';
import { type JournalEntry, searchJournal } from '../../ops/journal/actions.ts';
import { formatEntry } from '../../ops/journal/file.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type LogFlags, logFilterOf, withLogOptions } from '../options.ts';
import { print, printJsonLines } from '../output.ts';

function show(found: JournalEntry): string {
  const heading = found.kind === 'journal' ? found : { subagent: 'note', task: found.session ?? 'no session' };
  return formatEntry({ ...heading, kind: 'journal', text: found.text }, Date.parse(found.ts));
}

function journal(words: string[], flags: LogFlags & { notes?: boolean; all?: boolean }): void {
  const { json, notes, all, session } = flags;
  const found = searchJournal(currentDevice().store.complete(), {
    kind: notes ? 'note' : 'journal',
    words,
    world: all || session ? undefined : currentWorld(),
    ...logFilterOf(flags),
  });
  if (json) printJsonLines(found);
  else print(found.map(show).join('\n---\n\n').trimEnd() || `No ${notes ? 'notes' : 'journal entries'} found.`);
}

export function define(command: Command): void {
  command
    .description('list or search what subagents found in this repository, oldest first')
    .argument('[words...]', 'only entries that hold all of these')
    .option('--notes', 'the notes that sessions posted, in place of the entries')
    .option('--all', 'from every repository on this machine');
  withLogOptions(command).action(journal);
}
