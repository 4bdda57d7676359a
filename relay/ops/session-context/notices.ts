import type { CompiledPolicy } from '../../../schema/policy.ts';
import { diffPolicies, type PolicyChange } from '../../../schema/policy-diff.ts';
import { isActive } from '../../engine/layer.ts';
import type { OpContext } from '../../engine/op.ts';

const MAX_NAMED = 4;

function describeChange({ kind, name, change, fields }: PolicyChange): string {
  return name === 'mode' && kind === 'setting' ? `mode is now ${fields[0]?.after}` : `${kind} ${name} ${change}`;
}

function describe(before: CompiledPolicy | undefined, after: CompiledPolicy): string | undefined {
  if (!before) return `mode ${after.mode}, rules: ${after.rules.length}, ops: ${Object.keys(after.ops).length}`;
  const changes = diffPolicies(before, after).map(describeChange);
  const more = changes.length > MAX_NAMED ? [`and ${changes.length - MAX_NAMED} more`] : [];
  return [...changes.slice(0, MAX_NAMED), ...more].join(', ');
}

/** Once on this machine, and only of what changed for it: a release that concerns another team passes in silence. */
export function announceRelease({ layers, services, notify, write }: OpContext<unknown>): void {
  const fleet = layers.filter(isActive).find(({ name }) => name === 'fleet');
  if (!fleet || !('serial' in fleet && 'variant' in fleet && 'team' in fleet && 'createdAt' in fleet)) return;
  const release = `${fleet.serial} ${fleet.createdAt} ${fleet.variant} ${fleet.team}`;
  const { facts } = services.store();
  if (facts.get('announced_release') === release) return;

  const policy = { ...fleet.policy, teams: {} };
  const news = describe(facts.get('announced_policy') ?? undefined, policy);
  const contact = policy.contact ? ` Contact: ${policy.contact.replace(/\s+/g, ' ')}` : '';
  if (news) notify(`Holdgate: policy release ${fleet.serial} is in force: ${news}.${contact}`);
  write((store) => {
    store.facts.set('announced_release', release);
    store.facts.set('announced_policy', policy);
  });
}
