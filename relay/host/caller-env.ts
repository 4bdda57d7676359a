/** The caller's variables that Holdgate's own code reads. They travel with each call, as do those that agents list. */
export const OWN_VARIABLES = [
  'HOME',
  'PATH',
  'TMPDIR',
  'PWD',
  'CLAUDE_ENV_FILE',
  // The plugin sets this one. It keeps its name, since a plugin and a relay of different versions may meet.
  'HOLDGATE_MOD_EVENTS',
  'HOLDGATE_EXECUTOR',
  'PILOT_EXECUTOR',
  'HOLDGATE_INSIDE',
  'HOLDGATE_TASK_GUARD_MODE',
  'HOLDGATE_FILE_GUARD_MODE',
] as const;

export type CallerEnv = { [Name in (typeof OWN_VARIABLES)[number]]?: string | undefined };
