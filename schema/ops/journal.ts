import * as v from 'valibot';
import { MAX_TEXT_LENGTH } from '../record.ts';
import { between, opSettings, setting } from './common.ts';

export const Journal = opSettings("Keeps each subagent's task and result in .claude/session-journal.md.", {
  max_chars: setting(between(1, MAX_TEXT_LENGTH), 3000, 'How much of each result is kept.'),
  max_file_kb: setting(between(1, 100_000), 512, 'The size at which the file rolls over to session-journal.1.md.'),
  upload: setting(v.boolean(), true, 'false keeps the entries on the machine.'),
});
