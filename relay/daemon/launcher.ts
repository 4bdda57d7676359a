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

/** Returns whether it had to be written. */
export function writeLauncher(home: Home, installation: Installation): boolean {
  const text = launcherText(home, installation);
  const changed = readIfPresent(home.launcher)?.toString() !== text;
  if (changed || (statSync(home.launcher).mode & 0o100) === 0) replaceFile(home.launcher, text, 0o700);
  return changed;
}
