/** The variables of the agent's process that travel with each call, since one relay serves many. */
export const CALLER_VARIABLES = [
  'HOME',
  'PATH',
  'TMPDIR',
  'PWD',
  'CLAUDE_PROJECT_DIR',
  'CLAUDE_CONFIG_DIR',
  'CLAUDE_ENV_FILE',
  'CODEX_HOME',
  'GEMINI_PROJECT_DIR',
  'GEMINI_CLI_HOME',
  'HOLDGATE_MOD_EVENTS',
  'HOLDGATE_EXECUTOR',
  'PILOT_EXECUTOR',
  'HOLDGATE_INSIDE',
  'HOLDGATE_TASK_GUARD_MODE',
  'HOLDGATE_FILE_GUARD_MODE',
] as const;

export type CallerEnv = { [Name in (typeof CALLER_VARIABLES)[number]]?: string | undefined };
