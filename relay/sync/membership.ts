// Joining and leaving a fleet.

import { execFile } from 'node:child_process';
import { hostname, userInfo } from 'node:os';
import { promisify } from 'node:util';
import type * as v from 'valibot';
import { Enrolled, type EnrolRequest } from '../../schema/api.ts';
import type { InviteCode } from '../../schema/invite-code.ts';
import { findPinnedSigners } from '../../schema/signers.ts';
import { fingerprint } from '../../schema/signing.ts';
import { attempt, UserError } from '../base/errors.ts';
import { removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { OP_TABLES } from '../ops/index.ts';
import { type Enrolment, readEnrolment, writeEnrolment } from '../policy/enrolment.ts';
import { fleetOfHeldRelease, removeFleetPolicy } from '../policy/fleet-policy.ts';
import { isManaged } from '../policy/managed-enrolment.ts';
import { forgetRefused } from '../policy/refused-targets.ts';
import type { Device } from '../store/device.ts';
import { countUnwritten } from '../store/outbox-state.ts';
import { resumeOutbox, withholdOutbox } from '../store/withheld.ts';
import { callApi } from './api-client.ts';

const gitEmail = (): Promise<string | undefined> =>
  promisify(execFile)('git', ['config', 'user.email'], { timeout: 5000 }).then(
    ({ stdout }) => stdout.trim() || undefined,
    () => undefined,
  );

/** What the fleet learns of a device when it enrols. */
export const whoAmI = async (owner?: string): Promise<v.InferOutput<typeof EnrolRequest>> => ({
  hostname: hostname(),
  // Containers often run under an id that has no account.
  user: attempt(() => userInfo().username) ?? `uid ${process.getuid?.()}`,
  owner: owner ?? (await gitEmail()),
});

/** A device often leaves because one of these files is damaged. */
const fleetOf = (home: Home): string | undefined =>
  attempt(() => readEnrolment(home)?.fleet) ?? attempt(() => fleetOfHeldRelease(home));

/** Returns how many records were still waiting. They stay in the local log, until the device joins that fleet again. */
export function forgetFleet({ home, store: handle }: Device): number {
  const fleet = fleetOf(home);
  removeFile(home.enrolment);
  removeFleetPolicy(home);
  removeFile(home.exceptions);
  removeFile(home.overrides);
  forgetRefused(home);
  const store = handle.complete();
  const { db, facts } = store;
  countUnwritten(home, () => 0);
  return db.transaction(() => {
    facts.forgetFleet();
    // What was used in this fleet's scope is no business of the next one.
    facts.set('inventory', { read_until: store.history.newest(), used_at: {} });
    for (const Tables of OP_TABLES) store.tables(Tables).forgetFleet?.();
    return withholdOutbox(store, fleet);
  });
}

export function forgetBeforeJoining(device: Device): void {
  // On a managed machine, what was refused before the enrolment is already the fleet's.
  if (isManaged(device.home)) removeFleetPolicy(device.home);
  else forgetFleet(device);
}

export async function enrol(
  device: Device,
  invite: InviteCode,
  who: v.InferOutput<typeof EnrolRequest>,
): Promise<Enrolment> {
  forgetBeforeJoining(device);
  const enrolled = (await callApi(invite, 'POST', '/enrol', { body: who, signal: device.signal })).parse(Enrolled);
  return keepEnrolment(device, invite, enrolled);
}

/** The invite came from the admin, so it, and not the server, says which key is the fleet's. */
export async function keepEnrolment(
  device: Device,
  invite: InviteCode,
  enrolled: v.InferOutput<typeof Enrolled>,
): Promise<Enrolment> {
  const { device: id, token, fleet } = enrolled;
  // If the key has been rotated since the invite was made, the first pull follows the chain from the invite's.
  const offered = [enrolled.public_key, ...enrolled.former_keys];
  const public_key = offered[(await Promise.all(offered.map(fingerprint))).indexOf(invite.fingerprint)];
  if (fleet !== invite.fleet || !public_key) {
    throw new UserError(
      `Did not join: ${invite.url} has another signing key or fleet than the invite names. Tell the fleet's admin.`,
    );
  }
  const signers = await findPinnedSigners(enrolled.signers ?? [], invite.signers);
  if (invite.signers && !signers) {
    throw new UserError(
      `Did not join: ${invite.url} withholds the signers that the invite names. Tell the fleet's admin.`,
    );
  }
  const enrolment: Enrolment = {
    format: 1,
    url: invite.url,
    fleet,
    device: id,
    token,
    public_key,
    former_keys: [],
    signers,
    serial: invite.serial,
  };
  writeEnrolment(device.home, enrolment);
  resumeOutbox(device.store.get(), fleet);
  return enrolment;
}
