import { Assignment, POLL_AFTER_HEADER } from '../../schema/api.ts';
import { openRelease, type ReleaseRefusal } from '../../schema/release.ts';
import { UserError } from '../errors.ts';
import { readFleetPolicy, writeFleetPolicy } from '../policy/fleet-policy.ts';
import { callApi } from './api-client.ts';
import { type Device, keepScore, tracked } from './device.ts';
import { type Enrolment, readEnrolment, trustOf, writeEnrolment } from './enrolment.ts';

export interface Pulled {
  changed: boolean;
  /** The release now in force. */
  serial: number | null;
  /** The pause that the Worker asks for. */
  pollAfterMs: number;
}

/** Fetches the device's release if it has changed, and puts it in force if it verifies. Otherwise the last one stays. */
export function pull(device: Device, enrolment: Enrolment): Promise<Pulled> {
  const { home, signal } = device;
  const noteRefusal = (refusal: ReleaseRefusal | null): void =>
    keepScore(device, (facts) => facts.set('refusal', refusal));

  return tracked(device, 'pull', async () => {
    // A damaged release has no ETag to offer, so it is fetched again.
    const current = await readFleetPolicy(home).catch(() => undefined);
    const headers: Record<string, string> = current?.etag ? { 'if-none-match': current.etag } : {};
    const answer = await callApi(enrolment, 'GET', '/device/release', { headers, signal });
    const pollAfterMs = 1000 * (Number(answer.headers.get(POLL_AFTER_HEADER)) || 0);
    const unchanged = { changed: false, serial: current?.serial ?? null, pollAfterMs };

    if (answer.status === 304 || answer.status === 204) {
      if (enrolment.serial > (answer.status === 304 ? (current?.serial ?? 0) : 0)) {
        throw new UserError(`${enrolment.url} is withholding release ${enrolment.serial}. Tell the fleet's admin.`);
      }
      noteRefusal(null);
      return unchanged;
    }

    const assignment = answer.parse(Assignment);
    const { release, refusal } = await openRelease(assignment.release, trustOf(enrolment));
    if (refusal) {
      noteRefusal(refusal);
      const kept = current ? `Release ${current.serial} stays in force.` : 'No release is in force.';
      throw new UserError(`Refused the release from ${enrolment.url}: ${refusal.message}. ${kept}`);
    }

    // Another process may have left the fleet, or taken a newer release, while this one waited.
    const latest = readEnrolment(home);
    if (latest?.device !== enrolment.device || latest.serial > release.serial) return unchanged;
    writeFleetPolicy(home, release, assignment, answer.headers.get('etag'));
    if (release.serial > latest.serial) writeEnrolment(home, { ...latest, serial: release.serial });
    noteRefusal(null);
    return { changed: true, serial: release.serial, pollAfterMs };
  });
}
