// Keeps the agents' sandbox settings in step with the fleet's and the user's policies. A repository's own policy is left
// out, since these settings apply in every project.
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { claudeCode } from '../../agents/claude-code/index.ts';
import { codex } from '../../agents/codex/index.ts';
import { parseValidJson, readSettings, writeSettings } from '../../agents/formats/settings-file.ts';
import { readInstalls } from '../../agents/installs.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { managedFiles, WIRINGS } from '../../agents/wired.ts';
import type { Place } from '../../agents/wiring.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { isActive, type Layer } from '../../engine/layer.ts';
import { readJson, writeJson } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import { tryLock } from '../../host/lock.ts';
import { isManaged } from '../../policy/managed-enrolment.ts';
import { agentPaths } from './agent-paths.ts';
import { claudeEntries, projectSwitch } from './claude-code.ts';
import { writeCodexProfile } from './codex.ts';
import { type Fence, fencesOf } from './fences.ts';
import { OwnEntry, withOwn, withoutOwn } from './own-entries.ts';
import { sandboxProblem } from './sandbox.ts';

/** Claude Code notices a change to its settings only after a few seconds. */
const RELOAD_MS = 5000;
const LOCK_TRIES = 100;
const LOCK_PAUSE_MS = 30;

const Ledger = v.object({
  format: v.literal(1),
  /** By settings file. */
  files: v.record(v.string(), v.object({ agent: v.string(), entries: v.array(OwnEntry) })),
  /** The projects that were seen to turn the sandbox on for themselves. */
  projects: v.array(v.string()),
  /** When the first such project made Holdgate take back the entries that open the sandbox. */
  closedAt: v.optional(v.number()),
});
type Ledger = v.InferOutput<typeof Ledger>;

export interface Confinement {
  agent: string;
  path: string;
  /** Why the agent is not confined, and the fix. */
  problem: string | undefined;
}

export interface Refreshed {
  /** Whether a policy enforces the op. */
  isOn: boolean;
  agents: Confinement[];
  /** What kept every file from being looked at. */
  failure?: string;
}

interface Options {
  /** The project in which an agent or a command has just started. */
  project?: string;
  /** The files that are about to lose their hooks. */
  leaving?: readonly string[];
}

const readLedger = (home: Home): Ledger =>
  readJson(home.confined, Ledger, "Remove it, and Holdgate's sandbox entries in the agent's settings.") ?? {
    format: 1,
    files: {},
    projects: [],
  };

const settingsOf = (layers: readonly Layer[]) =>
  layers
    .filter(isActive)
    .flatMap(({ policy: { mode, ops } }) => (mode === 'enforce' && ops.confine) || [])
    .find(({ enabled, mode }) => enabled !== false && mode !== 'observe');

/** The file that takes the entries, for each agent that is wired in all of this user's projects. */
function targetsOf(home: Home, place: Place, leaving: readonly string[]): Map<string, string> {
  const installs = readInstalls(home).filter(({ scope, path }) => scope === 'user' && !leaving.includes(path));
  const managed = [...WIRINGS.values()]
    .filter((wiring) => isManaged(home) && managedFiles(wiring, place.env).length > 0)
    .map((wiring) => ({ agent: wiring.name, path: wiring.settingsPath('user', place) }));
  const targets = new Map<string, string>();
  for (const { agent, path } of [...installs, ...managed]) {
    if (agent === claudeCode.name) targets.set(path, agent);
    if (agent === codex.name) targets.set(join(dirname(path), 'config.toml'), agent);
  }
  return targets;
}

async function withLock<T>(home: Home, work: () => Promise<T>): Promise<T> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const lock = tryLock({ lock: `${home.confined}.lock` });
    if (lock) return work().finally(() => lock.release());
    await sleep(LOCK_PAUSE_MS);
  }
  throw new UserError("Another process is changing the agents' sandbox settings. Run `holdgate doctor`.");
}

/** The canary starts processes, so a resident relay runs it only until it has passed. */
let sandboxWorks = false;

async function refresh(
  home: Home,
  layers: readonly Layer[],
  { project, leaving = [] }: Options,
): Promise<Confinement[]> {
  const place = { userHome: homedir(), project: homedir(), env: process.env };
  const settings = settingsOf(layers);
  const broken = layers.find((layer) => !isActive(layer));
  const targets = settings || broken ? targetsOf(home, place, leaving) : new Map<string, string>();
  const ledger = readLedger(home);
  let stored = structuredClone(ledger);
  const store = (): void => {
    if (!isDeepStrictEqual(ledger, stored)) writeJson(home.confined, ledger);
    stored = structuredClone(ledger);
  };
  const pathsFor = (file: string, fences: readonly Fence[]) =>
    agentPaths(fences, { userHome: place.userHome, agentHome: dirname(file), holdgateHome: home.root });

  async function updateClaude(path: string, fences: readonly Fence[]): Promise<string | undefined> {
    const paths = pathsFor(path, fences);
    const hosts = fences.filter((fence) => fence.kind === 'fetch').filter(({ domains }) => domains);
    const hasRules = paths.length + hosts.length > 0;
    const noSandbox = hasRules && !sandboxWorks ? await sandboxProblem({ needsNetwork: true }) : undefined;
    sandboxWorks ||= hasRules && !noSandbox;
    const earlier = ledger.files[path]?.entries ?? [];
    const file = readSettings(path);
    const before = file.text?.trim() ? file.text : '{}\n';
    let next = { text: withoutOwn(before, earlier), entries: [] as OwnEntry[] };
    let problem = hasRules ? noSandbox : 'No rule can be given to its sandbox. `holdgate policy check` says why.';
    // Entries that are in place stay through a failed canary, which may be the fault of this process alone.
    if (hasRules && (!noSandbox || earlier.length > 0)) {
      const known = [...ledger.projects, ...(claudeCode.wiring?.openedProjects?.(place) ?? []), project ?? []].flat();
      const wasOnInAProject = ledger.projects.length > 0;
      ledger.projects = [...new Set(known)].filter((one) => projectSwitch(one, path)?.enabled === true);
      const isOnInAProject = ledger.projects.length > 0;
      if (isOnInAProject && !wasOnInAProject) ledger.closedAt = Date.now();
      try {
        const own = parseValidJson(next.text);
        const { wanted, gap } = claudeEntries(paths, hosts, {
          own,
          place,
          isStrict: settings?.strict === true,
          isOnInAProject,
        });
        next = withOwn(next.text, wanted);
        problem ??= gap;
      } catch (error) {
        problem = messageOf(error);
      }
    }
    if (next.text !== before) {
      // Noted first, so that a crash cannot leave entries that nobody owns.
      ledger.files[path] = { agent: claudeCode.name, entries: [...earlier, ...next.entries] };
      store();
      writeSettings(file, next.text);
    }
    ledger.files[path] = { agent: claudeCode.name, entries: next.entries };
    return problem;
  }

  const fences = fencesOf(layers);
  const noted = Object.entries(ledger.files).map(([path, { agent }]) => [path, agent] as const);
  const results: Confinement[] = [];
  for (const [path, agent] of new Map([...noted, ...targets])) {
    const isWanted = targets.has(path);
    try {
      // The rules of a policy that cannot be read are still in force, so its entries stay as they are.
      if (isWanted && broken && !isActive(broken)) throw new UserError(broken.problem);
      const own = isWanted ? fences : [];
      if (agent === codex.name) ledger.files[path] = { agent, entries: [] };
      const problem =
        agent === codex.name ? writeCodexProfile(path, pathsFor(path, own)) : await updateClaude(path, own);
      if (isWanted) results.push({ agent, path, problem });
      else delete ledger.files[path];
    } catch (error) {
      results.push({ agent, path, problem: messageOf(error) });
    }
  }
  store();
  return results;
}

/** Holds a new session until the agent has seen that its sandbox is no longer opened, so that no command runs before. */
export async function waitForReload(home: Home): Promise<void> {
  const left = (readLedger(home).closedAt ?? 0) + RELOAD_MS - Date.now();
  if (left > 0 && left <= RELOAD_MS) await sleep(left);
}

/** Adds, changes and removes Holdgate's entries until they match the policies. It never throws. */
export async function refreshConfinement(home: Home, options: Options = {}): Promise<Refreshed> {
  const load = async (): Promise<Layer[]> => (await createLayerLoader(home).load([])).all;
  try {
    if (!settingsOf(await load()) && Object.keys(readLedger(home).files).length === 0)
      return { isOn: false, agents: [] };
    return await withLock(home, async () => {
      // A policy may have changed while this waited.
      const layers = await load();
      return { isOn: settingsOf(layers) !== undefined, agents: await refresh(home, layers, options) };
    });
  } catch (error) {
    return { isOn: false, agents: [], failure: messageOf(error) };
  }
}
