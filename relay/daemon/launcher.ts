import { existsSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { CALLER_VARIABLES } from '../agents/agent.ts';
import { UserError } from '../errors.ts';
import { readIfPresent, replaceFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import { shellQuote } from '../host/shell-quote.ts';
import template from './launcher.sh' with { type: 'text' };

function findBash(): string {
  const folders = ['/bin', ...(process.env.PATH ?? '').split(delimiter)];
  const bash = folders.map((folder) => join(folder, 'bash')).find((path) => /^\/\S+$/.test(path) && existsSync(path));
  if (!bash) throw new UserError('The hook needs bash 3.2 or later, and none is on PATH. Install bash.');
  return bash;
}

export function launcherText(home: Home, { node, cli }: Installation): string {
  const values: Record<string, string> = {
    BASH: findBash(),
    HOME: shellQuote(home.root),
    NODE: shellQuote(node),
    CLI: shellQuote(cli),
    VARIABLES: CALLER_VARIABLES.map((name) => `"${name}=$${name}"`).join(' '),
  };
  return template.replace(/@([A-Z]+)@/g, (mark, name: string) => values[name] ?? mark);
}

/** `holdgate` for an agent whose PATH lacks it, on the same home as the hook. */
const commandText = (home: Home, { node, cli }: Installation): string => `#!/bin/sh
node=${shellQuote(node)}
[ -x "$node" ] || node=node
HOLDGATE_HOME=${shellQuote(home.root)} exec "$node" ${shellQuote(cli)} "$@"
`;

function writeScript(path: string, text: string): boolean {
  const changed = readIfPresent(path)?.toString() !== text;
  if (changed || (statSync(path).mode & 0o100) === 0) replaceFile(path, text, 0o700);
  return changed;
}

/** Returns whether it had to be written. */
export function writeLauncher(home: Home, installation: Installation): boolean {
  writeScript(home.command, commandText(home, installation));
  return writeScript(home.launcher, launcherText(home, installation));
}
