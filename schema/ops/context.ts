// Settings of the ops that tell an agent, or its user, how things stand.
import * as v from 'valibot';
import { optional } from '../match.ts';
import { between, opSettings, prose, setting } from './common.ts';

/** Prompts that differ only in letter case or spacing are one. */
export const promptKey = (prompt: string): string => prompt.normalize('NFC').trim().replace(/\s+/g, ' ').toLowerCase();

export const MAX_INSTANT_PROMPT = 200;

const Answers = v.pipe(
  v.record(prose(MAX_INSTANT_PROMPT), prose(4000)),
  v.check(
    (answers) => new Set(Object.keys(answers).map(promptKey)).size === Object.keys(answers).length,
    'Two of these prompts differ only in letter case or spacing',
  ),
);

export const InstantAnswers = opSettings('Answers exact prompts, such as "holdgate stats", without the model.', {
  answers: setting(Answers, {}, "The policy's own prompts, each with its answer."),
});

export const SessionContext = opSettings('Tells each session and subagent the rules, and the user of a new release.', {
  text: optional(prose(6000), 'What every session and subagent is told, stated as fact.'),
  digest: setting(v.boolean(), true, 'Whether a digest of the rules in force follows it.'),
});

export const Snapshot = opSettings('Saves a marker before compaction, and restores it afterwards and on resume.', {
  max_chars: setting(between(1000, 10_000), 6000, 'How much context a restore may take.'),
});
