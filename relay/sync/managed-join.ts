import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, UserError } from '../base/errors.ts';
import type { Home } from '../host/home.ts';
import { tryLock } from '../host/lock.ts';
import { type Enrolment, readEnrolment, writeEnrolment } from '../policy/enrolment.ts';
import { type ManagedEnrolment, readManagedEnrolment, SIGN_IN_TO_ENROL } from '../policy/managed-enrolment.ts';
import type { Device } from '../store/device.ts';
import { enrol, forgetFleet, whoAmI } from './membership.ts';
import { recordAttempt } from './tracking.ts';

/** A damaged enrolment counts as none, since the user of a managed machine cannot `leave` to mend it. */
const soundEnrolment = (home: Home): Enrolment | undefined => attempt(() => readEnrolment(home));

/** The relay and `holdgate sync` may both get here, and must not make two devices of one user. */
async function alone<T>({ home, signal }: Device, work: () => Promise<T>): Promise<T> {
  for (;;) {
    const lock = tryLock({ lock: home.enrolling });
    if (lock) return work().finally(lock.release);
    await sleep(50, undefined, { signal });
  }
}

/**
 * When the fleet's key is lost, no rotation leads to the next, and these users cannot join again. So root's files vouch
 * for it, but only with a release newer than the user's: an old package must not bring an old key back.
 */
function followPackagedKey(home: Home, known: Enrolment, { invite, public_key, signers }: ManagedEnrolment): Enrolment {
  const seen = [known.public_key, ...known.former_keys];
  const isNewKey = invite.serial > known.serial && !seen.includes(public_key);
  const hasNewSigners = invite.serial >= known.serial && (signers?.version ?? 0) > (known.signers?.version ?? 0);
  if (!isNewKey && !hasNewSigners) return known;
  const keys = isNewKey ? { public_key, former_keys: seen } : {};
  const former_signers = known.signers && [known.signers, ...(known.former_signers ?? [])];
  const moved = { ...known, ...keys, signers, former_signers };
  writeEnrolment(home, moved);
  return moved;
}

/** The user's enrolment. On a managed machine, it is made now if it is missing or is in another fleet. */
export async function ensureEnrolment(device: Device): Promise<Enrolment | undefined> {
  const { home } = device;
  const managed = readManagedEnrolment(home);
  if (!managed) return readEnrolment(home);
  const { invite } = managed;
  const known = soundEnrolment(home);
  if (known?.fleet === invite.fleet) return followPackagedKey(home, known, managed);

  return alone(device, async () => {
    const latest = soundEnrolment(home);
    if (latest?.fleet === invite.fleet) return latest;
    if (latest) forgetFleet(device);
    return recordAttempt(device, 'pull', async () => {
      if (invite.sign_in) throw new UserError(SIGN_IN_TO_ENROL);
      return enrol(device, invite, await whoAmI());
    });
  });
}
