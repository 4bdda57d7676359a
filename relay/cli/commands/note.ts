import { text as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import { messageOf, UserError } from '../../base/errors.ts';
import { describePosted, postNote } from '../../ops/exit-hold/actions.ts';
import { NOT_STORED } from '../../ops/exit-hold/unposted.ts';
import { currentDevice, currentWorld, inheritedSession } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson } from '../output.ts';

interface Options extends JsonFlag {
  session?: string;
}

async function note(words: string[], { session, json }: Options): Promise<void> {
  const typed = words.join(' ');
  const text = typed === '-' ? await readAll(process.stdin) : typed;
  const given = { text, session, inheritedSession: inheritedSession() };
  const posted = await postNote(currentDevice(), currentWorld(), given).catch((error) => {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `${NOT_STORED}: ${messageOf(error)}. In a session under exit_hold, the hook keeps the note instead. ` +
        'Elsewhere, run `holdgate doctor`.',
    );
  });
  if (json) return printJson({ ...posted, session: posted.session ?? null });
  print(describePosted(posted));
}

export function define(command: Command): void {
  command
    .description('post what a session learned, which releases its hold at exit')
    .argument('<text...>', 'the note, or - to read it from stdin')
    .option('--session <id>', 'the session to credit (default: the one that runs this)')
    .addOption(jsonOption())
    // A note may well start with a dash, as a list does.
    .allowUnknownOption()
    .action(note);
}
