import { statSync } from 'node:fs';
import { SUITABLE_NODE } from '../../schema/node-version.ts';
import type { Agent } from '../agents/agent.ts';
import { pluginBeside } from '../agents/in-process/loader.ts';
import { AGENTS, CALLER_VARIABLES, DEFAULT_AGENT, fromEveryAgent } from '../agents/index.ts';
import { UserError } from '../base/errors.ts';
import { shellQuote } from '../base/shell-quote.ts';
import { isSameCopy, namedIn, withWorkingNode } from '../host/chosen-copy.ts';
import { readIfPresent, replaceFile } from '../host/files.ts';
import type { Home, Managed } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import { PROJECT_NODE_SETTINGS, SET_ASIDE } from '../host/node-settings.ts';
import { findOnPath } from '../host/path-search.ts';
import commandTemplate from './command.sh' with { type: 'text' };
import { MAX_STREAMED_BYTES, OPEN_LENGTH } from './framing.ts';
import launcherTemplate from './launcher.sh' with { type: 'text' };
import nodeSettingsTemplate from './node-settings.sh' with { type: 'text' };
import { pluginText } from './plugin-file.ts';

function findBash(): string {
  // A #! line cannot name a path that holds a space.
  const bash = findOnPath('bash', `/bin:${process.env.PATH ?? ''}`).find((path) => !/\s/.test(path));
  if (!bash) throw new UserError('The hook needs bash 3.2 or later, and none is on PATH. Install bash.');
  return bash;
}

/** The branch of a `case` that ends a refusal with status 0, for an agent that does not always take status 2. */
const exitCase = ({ name, exitsTwoOnlyWith: variables }: Agent): string[] =>
  variables ? [`${name}) [[ -n "${variables.map((one) => `$${one}`).join('')}" ]] || exit 0 ;;`] : [];

function fill(template: string, { node, cli }: Installation, own: Record<string, string>): string {
  const values: Record<string, string> = {
    NODE: shellQuote(node),
    CLI: shellQuote(cli),
    VARIABLES: CALLER_VARIABLES.map((name) => `"${name}=$${name}"`).join(' '),
    DEFAULT: DEFAULT_AGENT,
    GATES: fromEveryAgent(({ gates }) => gates).join('|'),
    EXEMPT: [...AGENTS.values()].flatMap(exitCase).join(' '),
    STREAMED: String(MAX_STREAMED_BYTES),
    OPEN: String(OPEN_LENGTH),
    SUITABLE: SUITABLE_NODE,
    SHIELD: nodeSettingsTemplate
      .trim()
      .replace('@SETTINGS@', PROJECT_NODE_SETTINGS.join(' '))
      .replace('@ASIDE@', SET_ASIDE),
    ...own,
  };
  return template.replace(/@([A-Z]+)@/g, (mark, name: string) => values[name] ?? mark);
}

export const launcherText = (home: Home, installation: Installation): string =>
  fill(launcherTemplate, installation, { BASH: findBash(), HOME: shellQuote(home.root), EXPORTS: '' });

/** These serve every user, so the home is the caller's, and no variable of theirs can hide the organisation. */
export function managedScripts(managed: Managed, installation: Installation): { launcher: string; command: string } {
  const own = {
    BASH: findBash(),
    HOME: '~/.holdgate',
    EXPORTS: `export HOLDGATE_MANAGED_DIR=${shellQuote(managed.root)}`,
  };
  return { launcher: fill(launcherTemplate, installation, own), command: fill(commandTemplate, installation, own) };
}

function writeScript(path: string, text: string): boolean {
  const changed = readIfPresent(path)?.toString() !== text;
  if (changed || (statSync(path).mode & 0o100) === 0) replaceFile(path, text, 0o700);
  return changed;
}

/** Writes the `holdgate` command, which uses the same home as the hook. */
export function writeCommand(home: Home, installation: Installation): void {
  const exports = `export HOLDGATE_HOME=${shellQuote(home.root)}`;
  writeScript(home.command, fill(commandTemplate, installation, { EXPORTS: exports }));
}

/** Writes the launcher, the plugin and the command. Returns whether the launcher had to be written. */
export function writeLauncher(home: Home, installation: Installation): boolean {
  writeCommand(home, installation);
  const plugin = pluginText(installation.cli, { launcher: home.launcher, home: home.root });
  if (plugin) writeScript(pluginBeside(home.launcher), plugin);
  return writeScript(home.launcher, launcherText(home, installation));
}

/** Brings the scripts up to date after an upgrade in place of the package or of Node. Another copy's are left alone. */
export function refreshLauncher(home: Home, own: Installation): void {
  const named = namedIn(home.launcher);
  if (named && isSameCopy(named, own)) writeLauncher(home, withWorkingNode(named));
}
