import { fileStamp } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { claudeCodeWiring } from './claude-code/wiring.ts';
import { type Entry, entriesIn, isWhole } from './wiring/hook-entries.ts';
import { readInstalls } from './wiring/installs.ts';
import { readSettings } from './wiring/settings-file.ts';
import { type Place, SCOPES, type Scope, type Wiring } from './wiring/wiring.ts';

export const WIRINGS: ReadonlyMap<string, Wiring> = new Map([claudeCodeWiring].map((wiring) => [wiring.name, wiring]));

export interface WiredFile {
  scope: Scope;
  path: string;
  entries: Entry[];
  /** Events with no hook, or with one that somebody has narrowed. */
  missing: string[];
}

function inspect(wiring: Wiring, scope: Scope, path: string): WiredFile[] {
  let entries: Entry[];
  try {
    entries = entriesIn(readSettings(path).settings);
  } catch {
    // The agent loads no hooks from such a file either.
    return [];
  }
  const missing = wiring.events.filter((event) => !entries.some((entry) => entry.event === event && isWhole(entry)));
  return entries.length > 0 ? [{ scope, path, entries, missing }] : [];
}

/** The files that give the agent Holdgate's hooks in one project. */
export function wiredFiles(wiring: Wiring, place: Place): WiredFile[] {
  const files = SCOPES.flatMap((scope) => inspect(wiring, scope, wiring.settingsPath(scope, place)));
  // In the home folder, the project's file is the user's.
  return files.filter((file, index) => files.findIndex(({ path }) => path === file.path) === index);
}

/** For the fleet: whether each agent is wired anywhere on this machine. */
export function wiredAgents(home: Home): { name: string; wired: boolean }[] {
  const installs = readInstalls(home);
  return [...WIRINGS.values()].map((wiring) => {
    const files = installs
      .filter(({ agent }) => agent === wiring.name)
      .flatMap(({ scope, path }) => inspect(wiring, scope, path));
    const working = files.filter(({ path, missing }) => missing.length === 0 && wiring.trapsIn(path).length === 0);
    return { name: wiring.name, wired: working.length > 0 && fileStamp(home.launcher) !== '' };
  });
}
