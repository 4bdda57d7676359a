// What Claude Code's settings need for its sandbox to back the rules. See docs/confine.md.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { managedDocuments } from '../../agents/claude-code/managed-sources.ts';
import { readSettings, type Settings } from '../../agents/formats/settings-file.ts';
import type { Place } from '../../agents/wiring.ts';
import { UserError } from '../../base/errors.ts';
import type { AgentPath } from './agent-paths.ts';
import type { HostFence } from './fences.ts';
import { valueAt, type Wanted } from './own-entries.ts';

const enabledIn = (settings: Settings): unknown => valueAt(settings, ['sandbox', 'enabled']);

/** The first of a project's files that turns the sandbox on or off. The client skips a file that it cannot read. */
export function projectSwitch(project: string, userFile: string): { path: string; enabled: unknown } | undefined {
  const paths = ['settings.local.json', 'settings.json'].map((name) => join(project, '.claude', name));
  for (const path of paths.filter((one) => one !== userFile)) {
    try {
      const enabled = enabledIn(readSettings(path).settings);
      if (enabled !== undefined) return { path, enabled };
    } catch {}
  }
  return undefined;
}

/** The hosts that every list allows, or undefined when no list can be written as plain names. */
function allowedByAll(hosts: readonly HostFence[]): string[] | undefined {
  const lists = hosts.filter(({ isAllowList, domains }) => isAllowList && domains);
  if (lists.length === 0) return undefined;
  const named = lists.flatMap(({ domains = [] }) => domains);
  return named.filter((domain) => !lists.some(({ refuses }) => refuses(domain.replace('*', randomUUID()))));
}

export interface Circumstances {
  /** The user's settings, without Holdgate's entries. */
  own: Settings;
  place: Place;
  /** The policy wants the agent's usual limits too. */
  isStrict: boolean;
  isOnInAProject: boolean;
}

/** Throws a `UserError` when the sandbox cannot be turned on without overruling somebody. */
export function claudeEntries(
  paths: readonly AgentPath[],
  hosts: readonly HostFence[],
  { own, place, isStrict, isOnInAProject }: Circumstances,
): { wanted: Wanted; gap: string | undefined } {
  const managed = managedDocuments(place).map(enabledIn);
  if (managed.includes(false)) throw new UserError("Your organisation's settings turn the sandbox off.");
  const isOn = managed.includes(true) || enabledIn(own) === true;
  if (!isOn && enabledIn(own) === false) throw new UserError('"sandbox.enabled" is false. Remove that setting.');
  if (!isOn && valueAt(own, ['sandbox', 'autoAllowBashIfSandboxed']) === true)
    throw new UserError(
      '"sandbox.autoAllowBashIfSandboxed" is true, so a sandbox would approve calls. Remove that setting.',
    );

  const absolute = (kind: AgentPath['kind']): string[] =>
    paths.filter((one) => one.kind === kind && one.path.startsWith('/')).map(({ path }) => path);
  // Lists from all files are merged, so opening a sandbox that somebody else has set up would loosen it.
  const hasOwnLimits = ['filesystem', 'network'].some((key) => valueAt(own, ['sandbox', key]) !== undefined);
  const isShared = isOn || isOnInAProject || hasOwnLimits;
  const allowed = allowedByAll(hosts);
  const wanted: Wanted = {
    ...(!isOn && { 'sandbox.enabled': true, 'sandbox.autoAllowBashIfSandboxed': false }),
    // In the user's file only a permission rule can name a path in the project. With one slash it would match at any depth.
    'permissions.deny': paths
      .filter(({ path }) => !path.startsWith('/'))
      .map(({ kind, path, isTree }) => `${kind === 'read' ? 'Read' : 'Edit'}(.//${path}${isTree ? '/**' : ''})`),
    'sandbox.filesystem.denyWrite': absolute('write'),
    'sandbox.filesystem.denyRead': absolute('read'),
    'sandbox.network.deniedDomains': hosts.flatMap(({ isAllowList, domains = [] }) => (isAllowList ? [] : domains)),
    ...(!isShared &&
      !isStrict && {
        'sandbox.filesystem.allowWrite': ['/'],
        'sandbox.network.allowedDomains': ['*'],
        'sandbox.network.allowAllUnixSockets': true,
        'sandbox.network.allowLocalBinding': true,
        'sandbox.credentials.preset': 'none',
      }),
    ...(!isShared && allowed && { 'sandbox.network.allowedDomains': allowed, 'sandbox.network.strictAllowlist': true }),
  };
  const gap =
    'Its sandbox was set up by somebody else, and adding the list of allowed hosts could loosen it. The other rules are in place.';
  return { wanted, gap: isShared && allowed ? gap : undefined };
}
