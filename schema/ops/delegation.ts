import * as v from 'valibot';
import { NameGlob, optional } from '../match.ts';
import { opSettings, Paths, prose, setting } from './common.ts';

const OWN_NOTES = [
  '**/memory/*.md',
  '.claude/{session-context.md,session-state.json,next-steps.md}',
  '.claude/daily/**',
  '$AGENT_HOME/projects/*/memory/**',
  '$AGENT_HOME/{agent-memory,plans}/**',
];

export const Delegation = opSettings('The lead agent changes no files: its subagents do.', {
  allow: setting(Paths, OWN_NOTES, 'What the lead may change, besides the temp dir. It replaces the default list.'),
  message: optional(prose(1000), 'What the refusal says to do instead.'),
  roster: setting(
    v.array(v.strictObject({ agent: prose(100), paths: v.pipe(Paths, v.minLength(1, 'Name a path')) })),
    [],
    'Specialists by path. A refusal names the first that covers the file.',
  ),
  teammates: setting(v.array(NameGlob), [], 'Agent types that write freely although they carry no agent id.'),
});
