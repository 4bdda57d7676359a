import type { Command } from 'commander';
import { timestamp } from '../../../schema/common.ts';
import { type JournalEntry, searchJournal } from '../../ops/journal/actions.ts';
import { formatEntry } from '../../ops/journal/file.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption, milliseconds, wholeNumber } from '../options.ts';
import { print, printJsonLines } from '../output.ts';

interface Options extends JsonFlag {
  notes?: boolean;
  all?: boolean;
  session?: string;
  since?: number;
  limit?: number;
}

const SHOWN_BY_DEFAULT = 50;

function show(found: JournalEntry): string {
  const heading = found.kind === 'journal' ? found : { subagent: 'note', task: found.session ?? 'no session' };
  return formatEntry({ ...heading, kind: 'journal', text: found.text }, Date.parse(found.ts));
}

function journal(words: string[], { json, notes, all, session, since, limit }: Options): void {
  const found = searchJournal(currentDevice().store.complete(), {
    kind: notes ? 'note' : 'journal',
    words,
    session,
    since: since === undefined ? undefined : timestamp(Date.now() - since),
    world: all || session ? undefined : currentWorld(),
    limit: limit ?? (json ? Number.MAX_SAFE_INTEGER : SHOWN_BY_DEFAULT),
  });
  if (json) printJsonLines(found);
  else print(found.map(show).join('\n---\n\n').trimEnd() || `No ${notes ? 'notes' : 'journal entries'} found.`);
}

export function define(command: Command): void {
  command
    .description('list or search what subagents found in this repository, oldest first')
    .argument('[words...]', 'only entries that hold all of these')
    .option('--notes', 'the notes that sessions posted, in place of the entries')
    .option('--all', 'from every repository on this machine')
    .option('--session <id>', 'only this session')
    .option('--since <duration>', 'only this far back, such as 4h or 7d', milliseconds)
    .option('--limit <n>', `only the newest (default: ${SHOWN_BY_DEFAULT}, or all with --json)`, wholeNumber)
    .addOption(jsonOption('JSON Lines'))
    .action(journal);
}
