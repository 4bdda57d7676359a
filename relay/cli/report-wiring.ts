import { messageOf } from '../base/errors.ts';
import { readEnrolment } from '../policy/enrolment.ts';
import { reportHealth } from '../sync/health.ts';
import { currentDevice } from './context.ts';
import { remark } from './output.ts';

const WAIT_MS = 5000;

/** Tells the fleet at once that hooks came or went, since no relay may run again to say so. */
export async function reportWiring(): Promise<void> {
  const device = { ...currentDevice(), signal: AbortSignal.timeout(WAIT_MS) };
  try {
    const enrolment = readEnrolment(device.home);
    if (enrolment) await reportHealth(device, enrolment, { always: true });
  } catch (error) {
    remark(`${messageOf(error)}\nThe fleet was not told of this change. Run \`holdgate sync\` to tell it.`);
  }
}
