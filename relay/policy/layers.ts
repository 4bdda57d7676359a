import type { CompiledPolicy, CompiledRule } from '../../schema/policy.ts';
import type { LayerName } from '../../schema/record.ts';
import { messageOf } from '../base/errors.ts';
import { setOwnRedaction } from '../effects/redaction/redact.ts';
import { type ActiveLayer, type BrokenLayer, isActive, type Layer } from '../engine/layer.ts';
import { realDisk } from '../host/disk.ts';
import { fileStamp } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { createRuleSet } from '../rules/rule-set.ts';
import type { AgentLists } from './compile.ts';
import { type FleetPolicy, readFleetPolicy } from './fleet-policy.ts';
import { guardAmong, withGuard } from './included-guard.ts';
import { findRepoPolicy, type RepoPolicy, readRepoPolicy } from './repo-policy.ts';
import { redactorOf } from './secret-patterns.ts';
import { readUserPolicy, type UserPolicy } from './user-policy.ts';

const MAX_CACHED = 64;

type Loaded<Source> = (ActiveLayer & Source) | BrokenLayer | undefined;

export interface Layers {
  enrolled: boolean;
  fleet: Loaded<FleetPolicy>;
  user: Loaded<UserPolicy>;
  repo: Loaded<RepoPolicy>;
  /** The layers that have a policy, highest first. */
  all: Layer[];
}

export const layerOf = (name: LayerName, policy: CompiledPolicy): ActiveLayer => ({
  name,
  policy,
  rules: createRuleSet(policy.rules),
});

/** The policies in force. Files are checked for change at every call, so the relay never lags behind the fallback. */
export class LayerLoader {
  readonly #home: Home;
  readonly #agents: AgentLists;
  readonly #cache = new Map<string, { stamp: string; others: Map<string, string>; loaded: Promise<unknown> }>();
  readonly #guards = new WeakMap<ActiveLayer, { guard: CompiledRule; layer: Loaded<RepoPolicy> }>();

  constructor(home: Home, agents: AgentLists) {
    this.#home = home;
    this.#agents = agents;
  }

  async load(roots: readonly string[]): Promise<Layers> {
    const home = this.#home;
    const enrolment = fileStamp(home.enrolment) + fileStamp(home.managed.enrolment);
    const repoFile = findRepoPolicy(roots);
    const fleet = enrolment
      ? await this.#cached('fleet', home.release, enrolment, () => readFleetPolicy(home))
      : undefined;
    const user = await this.#cached('user', home.userPolicy, '', () => readUserPolicy(home));
    const written = repoFile
      ? await this.#cached('repo', repoFile, fileStamp(home.trusted), (watch) =>
          readRepoPolicy(home, repoFile, this.#agents, watch),
        )
      : undefined;
    const repo = this.#guarded(written, [fleet, user]);
    return { enrolled: enrolment !== '', fleet, user, repo, all: [fleet, user, repo].filter((layer) => !!layer) };
  }

  #guarded(repo: Loaded<RepoPolicy>, above: (Layer | undefined)[]): Loaded<RepoPolicy> {
    if (!repo || !isActive(repo) || repo.guarded.length === 0) return repo;
    const guard = guardAmong([...above, repo].flatMap((layer) => (layer && isActive(layer) ? [layer.policy] : [])));
    if (!guard) return repo;
    const known = this.#guards.get(repo);
    if (known?.guard === guard) return known.layer;
    const layer = { ...repo, ...layerOf('repo', withGuard(repo.policy, guard, repo.guarded)) };
    this.#guards.set(repo, { guard, layer });
    return layer;
  }

  #cached<Source extends { policy: CompiledPolicy }>(
    name: LayerName,
    path: string,
    otherStamp: string,
    read: (watch: (path: string) => void) => Source | undefined | Promise<Source | undefined>,
  ): Promise<Loaded<Source>> {
    const stamp = `${fileStamp(path)} ${otherStamp}`;
    const known = this.#cache.get(path);
    if (known?.stamp === stamp && known.others.entries().every(([other, seen]) => fileStamp(other) === seen)) {
      return known.loaded as Promise<Loaded<Source>>;
    }

    if (this.#cache.size >= MAX_CACHED) this.#cache.clear();
    const others = new Map<string, string>();
    const loaded = Promise.resolve()
      .then(() => read((other) => others.set(other, fileStamp(other))))
      .then((source): Loaded<Source> => {
        // A repository's `redact` is ignored, since it would hide other repositories' evidence too.
        if (name !== 'repo') setOwnRedaction(path, redactorOf(source?.policy.privacy?.redact));
        return source && { ...source, ...layerOf(name, source.policy) };
      })
      .catch((error): BrokenLayer => {
        // A fault may clear without the file changing, so retry, except for a repository's costly policy.
        if (name !== 'repo') this.#cache.delete(path);
        return this.#broken(name, messageOf(error));
      });
    this.#cache.set(path, { stamp, others, loaded });
    return loaded;
  }

  #broken(name: LayerName, cause: string): BrokenLayer {
    if (name === 'repo') return { name, problem: `The repository's policy is skipped: ${cause}`, onError: 'allow' };
    const allows = realDisk.readText(this.#home.onError[name], 16)?.trim() === 'allow';
    return { name, problem: `The ${name} policy cannot be read: ${cause}`, onError: allows ? 'allow' : 'deny' };
  }
}
