import * as v from 'valibot';
import { Duration } from '../common.ts';
import { NameGlob, optional } from '../match.ts';
import { between, opSettings, prose, setting } from './common.ts';

export const ExitHold = opSettings('Holds a session that did work until it posts what it learned.', {
  work: setting(
    v.picklist(['session', 'git']),
    'session',
    "What counts as work: the session's own changes, or a dirty tree or the user's commit within six hours.",
  ),
  max_holds: setting(between(1, 8), 1, 'How often a session is held for one note.'),
  min_work: setting(between(1, 10_000), 5, 'After a note, the calls that must change files before the next hold.'),
  rearm_after: setting(Duration, '30m', 'After a note, the time that must pass before the next hold.'),
  tools: setting(v.array(NameGlob), [], 'Tools whose successful call counts as a note.'),
  message: optional(prose(1000), 'What a note should hold.'),
});
