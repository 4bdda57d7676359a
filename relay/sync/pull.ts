import { type Assignment, POLL_AFTER_HEADER } from '../../schema/api.ts';
import { Poll } from '../../schema/poll.ts';
import { openRelease, type Release, type ReleaseRefusal } from '../../schema/release.ts';
import { UserError } from '../errors.ts';
import { type FleetPolicy, readFleetPolicy, writeFleetPolicy } from '../policy/fleet-policy.ts';
import { callApi } from './api-client.ts';
import { type Device, keepScore, tracked } from './device.ts';
import { type Enrolment, readEnrolment, trustOf, writeEnrolment } from './enrolment.ts';
import { receive } from './receivers.ts';
import { catchUpOnKeys } from './rotations.ts';

export interface Pulled {
  changed: boolean;
  /** The release now in force. */
  serial: number | null;
  /** The pause that the Worker asks for. */
  pollAfterMs: number;
  inRollout: boolean;
}

function noteRefusal(device: Device, refusal: ReleaseRefusal | null): void {
  keepScore(device, (facts) => facts.set('refusal', refusal));
}

/** Puts the release in force if it verifies. Otherwise the last one stays. */
async function adopt(
  device: Device,
  enrolment: Enrolment,
  assignment: Assignment,
  etag: string | null,
  current: FleetPolicy | undefined,
): Promise<Release | undefined> {
  const { home } = device;
  const { release, refusal, upgradeTo } = await openRelease(assignment.release, trustOf(enrolment));
  if (refusal) {
    noteRefusal(device, refusal);
    const kept = current ? `Release ${current.serial} stays in force.` : 'No release is in force.';
    throw new UserError(
      `Refused the release from ${enrolment.url}: ${refusal.message}. ${kept}${upgradeTo ? ' Run `holdgate upgrade`.' : ''}`,
    );
  }

  // Another process may have left the fleet, or taken a newer release or key, while this one waited.
  const latest = readEnrolment(home);
  if (latest?.device !== enrolment.device || latest.serial > release.serial) return undefined;
  if (latest.public_key !== enrolment.public_key) return undefined;
  writeFleetPolicy(home, release, assignment, etag);
  if (release.serial > latest.serial) writeEnrolment(home, { ...latest, serial: release.serial });
  noteRefusal(device, null);
  return release;
}

/** One conditional request, which brings the device's release and all else that the fleet has for it. */
export function pull(device: Device, known: Enrolment): Promise<Pulled> {
  return tracked(device, 'pull', async () => {
    // A damaged release has no ETag to offer, so it is fetched again.
    const current = await readFleetPolicy(device.home).catch(() => undefined);
    const headers: Record<string, string> = current?.etag ? { 'if-none-match': current.etag } : {};
    const answer = await callApi(known, 'GET', '/device/release', { headers, signal: device.signal });
    const pollAfterMs = 1000 * (Number(answer.headers.get(POLL_AFTER_HEADER)) || 0);
    const pulled = {
      changed: false,
      serial: current?.serial ?? null,
      pollAfterMs,
      inRollout: current?.inRollout ?? false,
    };

    const poll = answer.status === 304 || answer.status === 204 ? undefined : answer.parse(Poll);
    const enrolment = await catchUpOnKeys(device.home, known, poll?.rotations);
    // Before the release, since a device that must refuse it still needs the rest.
    const failures = poll ? await receive(poll, device, enrolment) : [];

    if (poll?.release) {
      const { team, variant } = poll;
      // Without its ETag, a poll that was not all taken in comes again.
      const etag = failures.length === 0 ? answer.headers.get('etag') : null;
      const release = await adopt(device, enrolment, { release: poll.release, team, variant }, etag, current);
      if (release) {
        pulled.serial = release.serial;
        pulled.inRollout = release.candidate !== undefined;
        pulled.changed = release.serial !== current?.serial || variant !== current.variant || team !== current.team;
      }
    } else if (enrolment.serial > (answer.status === 304 ? (current?.serial ?? 0) : 0)) {
      throw new UserError(`${enrolment.url} is withholding release ${enrolment.serial}. Tell the fleet's admin.`);
    } else noteRefusal(device, null);

    if (failures.length > 0) throw failures[0];
    return pulled;
  });
}
