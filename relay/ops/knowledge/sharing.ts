// Where findings are shared. Only the fleet's signed policy decides that.

import type { SettingsOf } from '../../../schema/ops.ts';
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { MAX_NAME_LENGTH } from '../../../schema/record.ts';
import type { FindingSource } from '../../../schema/strength.ts';
import type { World } from '../../effects/world.ts';
import { type ActiveLayer, isActive, type Layer } from '../../engine/layer.ts';
import type { FleetPolicy } from '../../policy/fleet-policy.ts';
import { isInScope } from '../../rules/scope.ts';

export interface Sharing {
  repo: string;
  teams: readonly string[];
  settings: SettingsOf<'knowledge'>;
  /** The kinds of finding that go up. */
  sources: FindingSource[];
}

export const sharedBy = ({ ops: { knowledge } }: CompiledPolicy): SettingsOf<'knowledge'> | undefined =>
  knowledge?.share && knowledge.enabled !== false ? knowledge : undefined;

/** A policy that keeps subagents' results on the machine keeps them there as findings too. */
const sharedSources = (policy: CompiledPolicy): FindingSource[] =>
  (sharedBy(policy)?.findings ?? []).filter((source) => source !== 'journal' || policy.ops.journal?.upload !== false);

const isFleet = (layer: Layer): layer is ActiveLayer & FleetPolicy => layer.name === 'fleet' && isActive(layer);

/** Undefined outside the fleet's scope, and in a repository without a remote, which has no name to share under. */
export function sharingIn(layers: readonly Layer[], world: World): Sharing | undefined {
  const fleet = layers.find(isFleet);
  const settings = fleet && sharedBy(fleet.policy);
  if (!fleet || !settings || !isInScope(fleet.policy, world)) return undefined;
  const repo = world.repository(world.roots[0])?.name;
  if (!repo || repo.length > MAX_NAME_LENGTH) return undefined;
  return { repo, teams: fleet.teams, settings, sources: sharedSources(fleet.policy) };
}

const SOURCE_WORDS: Record<FindingSource, string> = {
  note: 'notes',
  journal: "subagents' results",
  gear: "gears' summaries",
};

/** What `join` and `status` disclose. Undefined when the policy shares nothing. */
export function describeSharing(policy: CompiledPolicy): string | undefined {
  const sources = sharedSources(policy).map((source) => SOURCE_WORDS[source]);
  if (sources.length === 0) return undefined;
  const others = sharedBy(policy)?.share_between?.length ? ', and of the teams that the policy lists with it,' : '';
  return (
    `Findings (${sources.join(', ')}) go up, redacted, with which were confirmed or used and the names of the repositories worked in. ` +
    `The agents of your team${others} are shown them under your name, and theirs come down.`
  );
}
