import { type Assignment, LEVEL_HEADER, POLL_AFTER_HEADER } from '../../schema/api.ts';
import { Poll } from '../../schema/poll.ts';
import {
  FEATURE_LEVEL,
  type OpenedRelease,
  openRelease,
  type Release,
  type ReleaseRefusal,
} from '../../schema/release.ts';
import { teamNames } from '../../schema/team.ts';
import { UserError } from '../base/errors.ts';
import { refreshConfinement } from '../ops/confine/refresh.ts';
import { sendsActivity } from '../policy/activity.ts';
import { type Enrolment, readEnrolment, trustOf, writeEnrolment } from '../policy/enrolment.ts';
import { readExemptions } from '../policy/exemption-files.ts';
import { type FleetPolicy, readFleetPolicy, writeFleetPolicy } from '../policy/fleet-policy.ts';
import type { Device } from '../store/device.ts';
import { callApi } from './api-client.ts';
import { receiveLeadMail } from './lead-mail.ts';
import { receive } from './receivers.ts';
import { catchUpOnKeys, trustsTheSame } from './rotations.ts';
import { recordAttempt, tryWriteFacts } from './tracking.ts';

export interface Pulled {
  changed: boolean;
  /** The release now in force. */
  serial: number | null;
  /** The pause that the Worker asks for. */
  pollAfterMs: number;
  inRollout: boolean;
}

function noteRefusal(device: Device, refusal: ReleaseRefusal | null): void {
  tryWriteFacts(device, (facts) => facts.set('refusal', refusal));
}

const AFTER_RESTORE = ' If the server was restored from a backup, its admin must run `holdgate fleet recover FILE`.';

/**
 * A restored server reuses serials, so signing times are compared too. A signing time in the future came from a wrong
 * clock, and must not block later releases.
 */
function isSuperseded(release: Release, { serial, signed_at }: Enrolment, now: number): boolean {
  if (release.serial < serial) return true;
  if (signed_at === undefined || Date.parse(release.created_at) >= Date.parse(signed_at)) return false;
  return release.serial === serial || Date.parse(signed_at) <= now;
}

async function openServed(
  { release: envelope }: Assignment,
  enrolment: Enrolment,
  now: number,
): Promise<OpenedRelease> {
  const opened = await openRelease(envelope, trustOf(enrolment));
  if (!opened.release || !isSuperseded(opened.release, enrolment, now)) return opened;
  const message = `release ${opened.release.serial} was signed before the release ${enrolment.serial} that this device has taken`;
  return { refusal: { code: 'older_serial', message } };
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
  const { release, refusal, upgradeTo } = await openServed(assignment, enrolment, device.now());
  if (refusal) {
    noteRefusal(device, refusal);
    const kept = current ? `Release ${current.serial} stays in force.` : 'No release is in force.';
    const fix = refusal.code === 'older_serial' ? AFTER_RESTORE : upgradeTo && ' Run `holdgate upgrade`.';
    throw new UserError(`Refused the release from ${enrolment.url}: ${refusal.message}. ${kept}${fix ?? ''}`);
  }

  // Another process may have left the fleet, or taken a newer release or key, while this one waited.
  const latest = readEnrolment(home);
  if (latest?.device !== enrolment.device || isSuperseded(release, latest, device.now())) return undefined;
  if (!trustsTheSame(latest, enrolment)) return undefined;
  writeFleetPolicy(home, release, assignment, etag);
  if (release.serial !== latest.serial || release.created_at !== latest.signed_at) {
    writeEnrolment(home, { ...latest, serial: release.serial, signed_at: release.created_at });
  }
  noteRefusal(device, null);
  // The user is told again when activity comes back after a time without it.
  if (current && !sendsActivity(current.policy))
    tryWriteFacts(device, (facts) => facts.set('activity_disclosed', null));
  await refreshConfinement(home);
  return release;
}

/** One conditional request, which brings the device's release and all else that the fleet has for it. */
export function pull(device: Device, known: Enrolment): Promise<Pulled> {
  return recordAttempt(device, 'pull', async () => {
    // This stores the age of each exemption, so that setting the clock back cannot extend one.
    readExemptions(device.home, device.now());
    // A damaged release has no ETag to offer, so it is fetched again.
    const current = await readFleetPolicy(device.home).catch(() => undefined);
    const headers = { [LEVEL_HEADER]: String(FEATURE_LEVEL), ...(current?.etag && { 'if-none-match': current.etag }) };
    const answer = await callApi(known, 'GET', '/device/release', { headers, signal: device.signal });
    const pollAfterMs = 1000 * (Number(answer.headers.get(POLL_AFTER_HEADER)) || 0);
    const pulled = {
      changed: false,
      serial: current?.serial ?? null,
      pollAfterMs,
      inRollout: current?.inRollout ?? false,
    };

    const poll = answer.status === 304 || answer.status === 204 ? undefined : answer.parse(Poll);
    const enrolment = await catchUpOnKeys(device.home, known, poll);
    // These run first, since a device that refuses the release still needs the rest of the poll.
    const failures = poll ? await receive(poll, device, enrolment) : [];

    if (poll?.release) {
      const { team, teams, variant } = poll;
      // If a receiver failed, the ETag is dropped so that the server sends the poll again.
      const etag = failures.length === 0 ? answer.headers.get('etag') : null;
      const assignment = { release: poll.release, team, teams, variant };
      const release = await adopt(device, enrolment, assignment, etag, current);
      if (release) {
        await receiveLeadMail(poll, device, enrolment).catch((error: unknown) => {
          failures.push(error);
          writeFleetPolicy(device.home, release, assignment, null);
        });
        pulled.serial = release.serial;
        pulled.inRollout = release.candidate !== undefined;
        // Signatures are not compared, since a key rotation signs the same release again.
        const isSame = release.serial === current?.serial && release.created_at === current.createdAt;
        pulled.changed = !isSame || variant !== current.variant || teamNames(poll) !== teamNames(current);
      }
    } else if (enrolment.serial > (answer.status === 304 ? (current?.serial ?? 0) : 0)) {
      throw new UserError(
        `${enrolment.url} is withholding release ${enrolment.serial}. Tell the fleet's admin.${AFTER_RESTORE}`,
      );
    } else noteRefusal(device, null);

    if (failures.length > 0) throw failures[0];
    return pulled;
  });
}
