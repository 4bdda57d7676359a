// Which agents have Holdgate's hooks on this machine, and in which files.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { attempt } from '../base/errors.ts';
import { fileStamp } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { findOnPath } from '../host/path-search.ts';
import { isManaged } from '../policy/managed-enrolment.ts';
import type { HookForm, WiredHook } from './formats/hook-form.ts';
import { nestedHooks } from './formats/nested-hooks.ts';
import { AGENTS, DEFAULT_AGENT } from './index.ts';
import { type Install, readInstalls } from './installs.ts';
import type { Place, Scope, Wiring } from './wiring.ts';

export const WIRINGS: ReadonlyMap<string, Wiring> = new Map(
  [...AGENTS].flatMap(([name, { wiring }]) => (wiring ? [[name, wiring] as const] : [])),
);

export const installCommand = (agent: string): string =>
  agent === DEFAULT_AGENT ? 'holdgate install' : `holdgate install --agent ${agent}`;

export interface WiredFile {
  scope: Scope | 'managed';
  path: string;
  entries: WiredHook[];
  /** Events with no hook, or with one that somebody has narrowed. */
  missing: string[];
}

export const formOf = ({ form = nestedHooks, managedForm = form }: Wiring, scope: WiredFile['scope']): HookForm =>
  scope === 'managed' ? managedForm : form;

function inspect(wiring: Wiring, scope: WiredFile['scope'], path: string): WiredFile[] {
  // The agent, too, loads no hooks from a file that cannot be read.
  const entries = attempt(() => formOf(wiring, scope).hooksAt(wiring, path)) ?? [];
  const missing = wiring.events.filter((event) => !entries.some((entry) => entry.event === event && !entry.isNarrowed));
  return entries.length > 0 ? [{ scope, path, entries, missing }] : [];
}

export const managedFiles = (wiring: Wiring, env: NodeJS.ProcessEnv): WiredFile[] =>
  wiring.managedPath ? inspect(wiring, 'managed', wiring.managedPath(process.platform, env)) : [];

export const isComplete = ({ scope, missing }: WiredFile, home: Home): boolean =>
  missing.length === 0 && fileStamp((scope === 'managed' ? home.managed : home).launcher) !== '';

/** The files that give the agent Holdgate's hooks in one project. */
export function wiredFiles(wiring: Wiring, place: Place): WiredFile[] {
  const own = wiring.scopes.flatMap((scope) => inspect(wiring, scope, wiring.settingsPath(scope, place)));
  const files = [...managedFiles(wiring, place.env), ...own];
  // In the home folder, the project's file is the user's.
  return files.filter((file, index) => files.findIndex(({ path }) => path === file.path) === index);
}

/** Whether the user has this agent: its command is on PATH, or it has left its folder. */
export function isFound(wiring: Wiring, place: Place): boolean {
  const folder = wiring.userFolder?.(place) ?? dirname(wiring.settingsPath('user', place));
  return existsSync(folder) || findOnPath(wiring.program, place.env.PATH).length > 0;
}

/** The agents that are found or wired here. With none, the default stands in, so that it shows as not wired. */
export function wiringsInUse(place: Place, installs: readonly Install[] = []): Wiring[] {
  const all = [...WIRINGS.values()];
  const used = all.filter(
    (wiring) =>
      isFound(wiring, place) ||
      installs.some(({ agent }) => agent === wiring.name) ||
      wiredFiles(wiring, place).length > 0,
  );
  return used.length > 0 ? used : all.filter(({ name }) => name === DEFAULT_AGENT);
}

/** The project that holds an install's file, however deep in it the agent keeps that. */
function projectOf({ agent, scope, path }: Install, place: Place): string[] {
  const within = WIRINGS.get(agent)?.settingsPath(scope, { ...place, project: '/' });
  return within && path.endsWith(within) ? [path.slice(0, -within.length) || '/'] : [];
}

/** Whether the relay tells an event that several of the agent's wirings bring from a new one. */
export const judgesOnce = ({ name }: Wiring): boolean => AGENTS.get(name)?.identityOf !== undefined;

export const mayCountTwice = (wiring: Wiring): boolean => !judgesOnce(wiring) && !wiring.dropsRepeats;

/**
 * For the fleet: whether each agent has working hooks on this machine, and no setting turns them off.
 * A project's settings count where `matters` says so, among the projects that the agent or an install has named.
 */
export function wiredAgents(
  home: Home,
  matters: (project: string) => boolean = () => false,
): { name: string; wired: boolean }[] {
  const installs = readInstalls(home);
  const place = { userHome: homedir(), project: homedir(), env: process.env };
  return wiringsInUse(place, installs).map((wiring) => {
    const files = installs
      .filter(({ agent }) => agent === wiring.name)
      .flatMap(({ scope, path }) => inspect(wiring, scope, path))
      .concat(isManaged(home) ? managedFiles(wiring, place.env) : []);
    const works = (file: WiredFile): boolean =>
      isComplete(file, home) && wiring.obstaclesIn(file.path, place).length === 0;
    const installedIn = installs.filter(({ scope }) => scope !== 'user').flatMap((one) => projectOf(one, place));
    const isOff = (project: string): boolean => wiring.overrides({ ...place, project }).length > 0;
    const isOffInAProject = (): boolean =>
      [...installedIn, ...(wiring.openedProjects?.(place) ?? [])].some((one) => isOff(one) && matters(one));
    return { name: wiring.name, wired: files.some(works) && !isOff(place.project) && !isOffInAProject() };
  });
}
