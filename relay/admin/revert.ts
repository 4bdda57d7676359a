// Finding the policy to go back to. Devices refuse an older release, so it is signed again under a new serial.
import { ReleaseSummary } from '../../schema/api.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { diffPolicies } from '../../schema/policy-diff.ts';
import { settledPolicy } from '../../schema/rollout.ts';
import { UserError } from '../base/errors.ts';
import { listAll } from '../sync/api-client.ts';
import { type Base, fetchRelease, rolloutOf } from './publish.ts';

const undoneAlready = (what: string): UserError =>
  new UserError(
    `Nothing was published, and devices keep the policy that they run: ${what}. ` +
      'To go to another, name its release with --to SERIAL, and look first with --dry-run.',
  );

/** A candidate that did not reach everyone is never gone back to. */
export async function policyOfRelease({ endpoint, fleet }: Base, serial: number): Promise<CompiledPolicy> {
  const release = await fetchRelease(endpoint, fleet, serial);
  return settledPolicy(release, await rolloutOf(endpoint, release));
}

/** Throws when the last change is undone already, so that a repeat neither reaches further back nor restores it. */
export async function policyBeforeLastChange(base: Base): Promise<CompiledPolicy> {
  const { endpoint, fleet } = base;
  if (base.release?.candidate) return base.release.stable;
  const differs = (policy: CompiledPolicy): boolean => diffPolicies(base.settled, policy).length > 0;
  for (const { serial } of await listAll(endpoint, '/releases', ReleaseSummary)) {
    if (serial > fleet.serial) continue;
    const release = await fetchRelease(endpoint, fleet, serial);
    const settled = settledPolicy(release, await rolloutOf(endpoint, release));
    const different = [settled, release.stable].find(differs);
    if (different) return different;
    if (release.revert) throw undoneAlready(`release ${serial} has reverted the last change already`);
    if (release.candidate && differs(release.candidate)) {
      throw undoneAlready(`the last change was the rollout of release ${serial}, which is undone already`);
    }
  }
  throw new UserError('The fleet has had no other policy to go back to.');
}
