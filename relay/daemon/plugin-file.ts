// The plugin of OpenCode and pi is written wherever the launcher is, so that the two are always of one version.
import { dirname, join } from 'node:path';
import type { Setup } from '../agents/in-process/relay-client.ts';
import { CALLER_VARIABLES } from '../agents/index.ts';
import { readIfPresent } from '../host/files.ts';

/** The time that other agents give the hook, which is enough for a rule's script. */
const LIMIT_MS = 600_000;

/** `cli` is the command of the package that has the plugin. Undefined if that is a version without one. */
export function pluginText(cli: string, where: Pick<Setup, 'launcher' | 'home'>): string | undefined {
  const setup: Setup = { ...where, variables: CALLER_VARIABLES, limitMs: LIMIT_MS };
  const code = readIfPresent(join(dirname(cli), 'agent-plugin.js'));
  return code && `const HOLDGATE_SETUP = ${JSON.stringify(setup)};\n${code}`;
}
