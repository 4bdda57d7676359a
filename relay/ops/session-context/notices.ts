import type { CompiledPolicy } from '../../../schema/policy.ts';
import { diffPolicies, type PolicyChange } from '../../../schema/policy-diff.ts';
import { isActive } from '../../engine/layer.ts';
import type { OpContext } from '../../engine/op.ts';
import { AnnouncedRelease } from './tables.ts';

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

/** Tells the user once what a release changed for this device. It says nothing if only other teams are affected. */
export function announceRelease({ layers, services, notify, write }: OpContext<unknown>): void {
  const fleet = layers.filter(isActive).find(({ name }) => name === 'fleet');
  if (!fleet || !('serial' in fleet && 'variant' in fleet && 'team' in fleet && 'createdAt' in fleet)) return;
  const release = `${fleet.serial} ${fleet.createdAt} ${fleet.variant} ${fleet.team}`;
  const announced = services.store().tables(AnnouncedRelease);
  if (announced.release() === release) return;

  const policy = { ...fleet.policy, teams: {} };
  const news = describe(announced.policy(), policy);
  const contact = policy.contact ? ` Contact: ${policy.contact.replace(/\s+/g, ' ')}` : '';
  if (news) notify(`Holdgate: policy release ${fleet.serial} is in force: ${news}.${contact}`);
  write((store) => store.tables(AnnouncedRelease).set(release, policy));
}
