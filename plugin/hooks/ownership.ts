// Which events the plugin takes over from the launcher. It takes one by hiding the launcher's entry from the running
// client, never from the file, so wherever the plugin does not load or is not heard, the launcher is still there.
import type { Settings } from 'claude-code';

/** Those that come with every tool call. The rest are rare, and some need what only a command hook is given. */
const PER_CALL = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'];

const LAUNCHER = '/bin/holdgate-hook';

/** The longest path of a Unix socket on macOS. */
const MAX_SOCKET_BYTES = 103;

/** A plugin gets a tool's arguments mixed with fields of the client's, which an MCP tool's may collide with. */
export const LEFT_TO_LAUNCHER = /^mcp__/;

interface Group {
  matcher?: string;
  hooks?: { command?: unknown; args?: unknown }[];
}

export interface Claim {
  home: string;
  events: string[];
}

export const NO_CLAIM: Claim = { home: '', events: [] };

export const launcherIn = (home: string): string => home + LAUNCHER;
export const socketIn = (home: string): string => `${home}/relay.sock`;

function groupsOf(settings: Settings, event: string): Group[] {
  const groups = (settings.hooks as Record<string, unknown> | undefined)?.[event];
  return Array.isArray(groups) ? groups : [];
}

/** The home that a group calls, if it is just as `holdgate install` wrote it. One that somebody has edited is left be. */
function homeOf({ matcher, hooks = [] }: Group): string | undefined {
  const [handler, ...others] = hooks;
  const keys = Object.keys(handler ?? {}).filter((key) => key !== 'onFailure');
  if (matcher || others.length > 0 || keys.sort().join() !== 'args,command,type') return undefined;
  const command = String(handler?.command);
  return command.endsWith(LAUNCHER) ? command.slice(0, -LAUNCHER.length) : undefined;
}

export const wiredHome = (settings: Settings): string | undefined =>
  groupsOf(settings, 'PreToolUse').map(homeOf).find(Boolean);

export function claimFrom(settings: Settings): Claim {
  const home = wiredHome(settings);
  if (!home || new TextEncoder().encode(socketIn(home)).length > MAX_SOCKET_BYTES) return NO_CLAIM;
  const isWired = (event: string): boolean => groupsOf(settings, event).some((group) => homeOf(group) === home);
  return { home, events: PER_CALL.filter(isWired) };
}

export function withoutLauncher(settings: Settings, { home, events }: Claim): Settings {
  if (events.length === 0) return settings;
  const narrow = (group: Group): Group =>
    homeOf(group) === home ? { ...group, matcher: LEFT_TO_LAUNCHER.source } : group;
  const narrowed = events.map((event) => [event, groupsOf(settings, event).map(narrow)]);
  return { ...settings, hooks: { ...(settings.hooks as object), ...Object.fromEntries(narrowed) } };
}
