import type { Home } from '../host/home.ts';
import type { Handler } from './formats/hook-entries.ts';
import type { HookForm } from './formats/hook-form.ts';
import type { Syntax } from './formats/settings-file.ts';

export const SCOPES = ['user', 'project', 'local'] as const;
export type Scope = (typeof SCOPES)[number];

/** Whose settings, in which project. */
export interface Place {
  userHome: string;
  project: string;
  env: NodeJS.ProcessEnv;
}

/** A setting that keeps wired hooks from running, and what to do about it. */
export interface Obstacle {
  problem: string;
  fix: string;
}

/** How one agent's hooks are set up. */
export interface Wiring {
  name: string;
  /** The command that starts the agent. */
  program: string;
  /** The scopes at which it has a settings file. */
  scopes: readonly Scope[];
  syntax?: Syntax;
  /** How its hooks are kept on disk. Left out, they are `hooks.<Event>[].hooks[]` in a JSON file. */
  form?: HookForm;
  /** The same for `managedPath`, where that differs. */
  managedForm?: HookForm;
  /** Every event that any rule or op may need, so that a new policy needs no new install. */
  events: readonly string[];
  settingsPath(scope: Scope, place: Place): string;
  /** The folder that shows the user to have this agent. Left out, it is that of the user's settings file. */
  userFolder?(place: Place): string;
  /** The file by which an organisation wires every user, if the agent has one. */
  managedPath?(platform: string, env: NodeJS.ProcessEnv): string;
  handler(event: string, scope: Scope, home: Home, place: Place): Handler;
  /** The entry of `permissions.allow` that lets the agent run `holdgate note`, where its settings have that list. */
  noteRule?: string;
  /** Set when it skips a hook that has changed until the user trusts it again. */
  needsTrust?: boolean;
  /** Set when its hooks drop an event that those of another scope have already sent. */
  dropsRepeats?: boolean;
  /** Whatever keeps wired hooks from running here. */
  obstacles(place: Place): Obstacle[];
  /** The same, for one settings file. */
  obstaclesIn(path: string, place: Place): Obstacle[];
  /** Those of the obstacles that are set in one file and turn off the hooks of another, such as an organisation's. */
  overrides(place: Place): Obstacle[];
  /** The folders that the user has opened it in, if it keeps a list. */
  openedProjects?(place: Place): string[];
  /** The shell that runs a hook's command line, where that is not /bin/sh. */
  shell?(place: Place): string;
  /** Ways to turn hooks off that leave no trace on disk. */
  caveat: string;
  /** A call of the given tool, as this agent would send it. */
  probe(tool: string, place: Place): { event: string; payload: object };
}

export const probeOf =
  (event: string): Wiring['probe'] =>
  (tool, { project }) => ({
    event,
    payload: { hook_event_name: event, session_id: 'doctor', cwd: project, tool_name: tool, tool_input: {} },
  });
