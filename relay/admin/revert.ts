// Finding the policy to go back to. Devices refuse an older release, so it is signed again under a new serial.
import { ReleaseSummary } from '../../schema/api.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { diffPolicies } from '../../schema/policy-diff.ts';
import { settledPolicy } from '../../schema/rollout.ts';
import { UserError } from '../errors.ts';
import { listAll } from '../sync/api-client.ts';
import { type Base, fetchRelease, rolloutOf } from './publish.ts';

/** What the fleet settled on under a release, and then what it had before that release's rollout. */
async function policiesOf({ endpoint, fleet }: Base, serial: number): Promise<[CompiledPolicy, CompiledPolicy]> {
  const release = await fetchRelease(endpoint, fleet, serial);
  return [settledPolicy(release, await rolloutOf(endpoint, release)), release.stable];
}

/** Without `serial`, the policy before the last change. A candidate that did not reach everyone is never gone back to. */
export async function earlierPolicy(base: Base, serial: number | undefined): Promise<CompiledPolicy> {
  if (serial !== undefined) return (await policiesOf(base, serial))[0];
  if (base.release?.candidate) return base.release.stable;
  for (const earlier of await listAll(base.endpoint, '/releases', ReleaseSummary)) {
    const policies = earlier.serial < base.fleet.serial ? await policiesOf(base, earlier.serial) : [];
    const different = policies.find((policy) => diffPolicies(base.settled, policy).length > 0);
    if (different) return different;
  }
  throw new UserError('The fleet has had no other policy to go back to.');
}
