import { messageForUser } from '../base/errors.ts';
import type { World } from '../effects/world.ts';
import { type Enrolment, readEnrolment } from '../policy/enrolment.ts';
import type { Device } from '../store/device.ts';
import { sendActivity } from './activity.ts';
import { answerBacktests } from './backtests.ts';
import { followRepository, shareFindings } from './findings.ts';
import { reportHealth } from './health.ts';
import { pull } from './pull.ts';
import { type Pushed, push } from './push.ts';
import { queueUnscopedRecords } from './unscoped.ts';

/** Sends everything, the running counts and the device's health included. */
export async function flush(device: Device, enrolment: Enrolment): Promise<Pushed> {
  await queueUnscopedRecords(device);
  device.store.complete().records.sealCounts();
  const pushed = await push(device, enrolment);
  await reportHealth(device, enrolment, { always: true });
  return pushed;
}

/** One pull, a full push, activity, shared findings, and the answers to any backtests. Each is tried whatever becomes of the others. */
export async function syncNow(device: Device, enrolment: Enrolment, here?: World) {
  const errors = new Set<string>();
  const note = (error: unknown): undefined => void errors.add(messageForUser(error));
  const pulled = await pull(device, enrolment).catch(note);
  // This comes before the health report, which says how many calls still wait.
  const calls = await sendActivity(device, enrolment, { always: true }).catch(note);
  const pushed = await flush(device, enrolment).catch(note);
  if (here) await followRepository(device, here).catch(note);
  await shareFindings(device, enrolment, { always: true }).catch(note);
  // The pull may have moved the pinned key, which a draft is checked against.
  if (pulled) await answerBacktests(device, readEnrolment(device.home) ?? enrolment).catch(note);
  return { pulled, pushed, calls, errors: [...errors] };
}
