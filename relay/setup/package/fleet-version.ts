import type { FleetPackage } from '../../../schema/package.ts';
import { Poll } from '../../../schema/poll.ts';
import { openRelease } from '../../../schema/release.ts';
import { UserError } from '../../base/errors.ts';
import type { Home } from '../../host/home.ts';
import { type Enrolment, trustOf } from '../../policy/enrolment.ts';
import { callApi } from '../../sync/api-client.ts';
import { catchUpOnKeys } from '../../sync/rotations.ts';

/** From the newest release and not the one in force, since this copy may be too old to have taken it. */
export async function fleetPackage(home: Home, known: Enrolment): Promise<FleetPackage | undefined> {
  const answer = await callApi(known, 'GET', '/device/release');
  const poll = answer.status === 204 ? undefined : answer.parse(Poll);
  if (!poll?.release) return undefined;
  const enrolment = await catchUpOnKeys(home, known, poll.rotations);
  const { release, refusal, upgradeTo } = await openRelease(poll.release, trustOf(enrolment));
  if (refusal && refusal.code !== 'needs_upgrade') {
    throw new UserError(`Refused the release from ${known.url}: ${refusal.message}. Nothing was changed.`);
  }
  return release?.package ?? upgradeTo;
}
