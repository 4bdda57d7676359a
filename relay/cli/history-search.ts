// Finds calls in this machine's history. Paths and hosts are matched as they are in the fleet's activity.
import { resolve } from 'node:path';
import { type CallVerdict, type Effects, PATH_LISTS, touchesHost } from '../../schema/activity.ts';
import { timestamp } from '../../schema/common.ts';
import { isPathFound, searchedPath, WHOLE_REPOSITORY } from '../../schema/path-search.ts';
import { isRepoFound, searchedRepo } from '../../schema/repository-name.ts';
import { attempt } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { shellQuote } from '../base/shell-quote.ts';
import { analyse } from '../effects/analyse.ts';
import type { Action } from '../effects/call.ts';
import { Files } from '../effects/files.ts';
import type { World } from '../effects/world.ts';
import { worldOfPast } from '../hook/call.ts';
import { effectsOf } from '../hook/call-effects.ts';
import { rootOf } from '../hook/call-paths.ts';
import { actorName } from '../hook/call-trace.ts';
import type { Device } from '../store/device.ts';
import type { PastCall, Trace } from '../store/history.ts';

export interface HistoryFilters {
  words: readonly string[];
  path?: string;
  host?: string;
  changes?: boolean;
  broad?: boolean;
  session?: string;
  agent?: string;
  repo?: string;
  verdict?: readonly CallVerdict[];
  since?: string;
  until?: string;
}

/** A line of `holdgate history --json`. */
export interface FoundCall extends Effects {
  ts: string;
  session: string | null;
  agent: string;
  actor: string;
  repo: string | null;
  cwd: string;
  tool: string;
  /** Null for a call that 0.1.0 kept. */
  verdict: CallVerdict | null;
  rules: string[];
  /** The command, path or address, or else the fields that were kept of its input. */
  subject: string;
  /** The paths and hosts that `--path` and `--host` found in it. */
  matched?: string[];
}

type KnownTrace = Omit<Trace, 'verdict'> & Partial<Pick<Trace, 'verdict'>>;

function subjectOfAction(action: Action): string {
  if (action.kind === 'shell') return action.command;
  if (action.kind === 'run')
    return action.words.map((word) => (/^[\w./:=@-]+$/.test(word) ? word : shellQuote(word))).join(' ');
  if (action.kind === 'fetch') return action.url;
  return 'path' in action ? action.path : action.text;
}

function subjectOf({ call: { actions, input } }: PastCall): string {
  const [first] = actions;
  if (first?.kind === 'search' && typeof input.pattern === 'string') return `${input.pattern} in ${first.path}`;
  const fields = (): string[] => Object.entries(input).map(([name, value]) => `${name}=${value}`);
  return (actions.length > 0 ? actions.map(subjectOfAction) : fields()).join(' ');
}

/** 0.1.0 kept no trace, so its calls are read again, against the disk as it is now. */
function traceNow(past: PastCall, { home }: Device): KnownTrace {
  const world = worldOfPast(past, home);
  const effects = attempt(() => effectsOf(past.call, analyse(past.call, world), world)) ?? { unknown: true };
  return { repo: world.repository(world.roots[0])?.name, root: rootOf(world), effects };
}

const fromHome = (path: string, { home }: World): string => path.replace(/^~(?=\/|$)/, () => home);

/** Whether a path with unknown parts, such as `logs/*.txt`, may stand for this one. A bare `*` would match all. */
function mayStandFor(item: string, path: string): boolean {
  const [start = '', ...parts] = item.split('*');
  const end = parts.pop();
  if (end === undefined || !/[^*/]/.test(item) || !path.startsWith(start) || !path.endsWith(end)) return false;
  let at = start.length;
  for (const part of parts) {
    at = path.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return at <= path.length - end.length;
}

const isFound = (item: string, path: string): boolean => isPathFound(item, path) || mayStandFor(item, path);

/** A path is taken from the current folder. One like `src/a.ts`, with no `./`, is also looked for in every repository. */
function pathTest(typed: string, here: World): (item: string, root: string | undefined) => boolean {
  const isAnchored = /^(?:\.{1,2}|~|)(?:[/\\]|$)/.test(typed.trim());
  const anywhere = searchedPath(typed);
  const spelt = resolve(here.cwd, fromHome(anywhere, here));
  const places = new Set([spelt, new Files(here, () => {}).resolve(spelt).real]);
  return (item, root = '') => {
    const full = /^(?:\/|~(?:\/|$)|\*(?:\/|$))/.test(item) ? fromHome(item, here) : resolve(root, item);
    return (!isAnchored && isPathFound(item, anywhere)) || places.values().some((place) => isFound(full, place));
  };
}

/** Newest first. */
export function* searchHistory(device: Device, here: World, filters: HistoryFilters): Generator<FoundCall> {
  const { path, host, changes, broad, session, agent, repo, verdict, since, until } = filters;
  const words = filters.words.map((word) => word.toLowerCase());
  const isPath = path === undefined ? () => true : pathTest(path, here);
  const lists = changes ? (['written', 'deleted'] as const) : PATH_LISTS;
  const countsSweeps = broad || path === '.';
  const times = [since ? Date.parse(since) : 0, until ? Date.parse(until) : Number.MAX_SAFE_INTEGER] as const;

  for (const { at, past } of device.store.complete().history.between(...times)) {
    if (session && !past.session?.startsWith(session)) continue;
    if (agent && past.agent !== agent) continue;
    if (verdict && !(past.trace && verdict.includes(past.trace.verdict))) continue;
    const trace: KnownTrace = past.trace ?? traceNow(past, device);
    const { effects, root } = trace;
    if (repo && !isRepoFound(trace.repo, searchedRepo(repo))) continue;
    const hosts = host ? (effects.hosts ?? []).filter((item) => touchesHost({ hosts: [item] }, host)) : [];
    const paths = lists.flatMap((list) =>
      (effects[list] ?? []).filter(
        (item) => (countsSweeps || list !== 'read' || item !== WHOLE_REPOSITORY) && isPath(item, root),
      ),
    );
    if ((host && hosts.length === 0) || ((path || changes) && paths.length === 0)) continue;
    const subject = subjectOf(past);
    const text = lazy(() =>
      [past.call.tool, subject, trace.rules, ...Object.values(effects).filter(Array.isArray)]
        .flat()
        .join('\n')
        .toLowerCase(),
    );
    if (!words.every((word) => text().includes(word))) continue;
    yield {
      ts: timestamp(at),
      session: past.session ?? null,
      agent: past.agent,
      actor: actorName(past.actor),
      repo: trace.repo ?? null,
      cwd: past.cwd,
      tool: past.call.tool,
      verdict: trace.verdict ?? null,
      rules: trace.rules ?? [],
      subject,
      ...((path || changes || host) && { matched: [...new Set([...(path || changes ? paths : []), ...hosts])] }),
      ...effects,
    };
  }
}
