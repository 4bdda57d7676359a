import { timestamp } from '../../schema/common.ts';
import { attempt, messageOf } from '../base/errors.ts';
import { ASK_THE_ADMIN, isManaged } from '../policy/managed-enrolment.ts';
import type { Device } from '../store/device.ts';
import type { Facts } from '../store/facts.ts';
import { ApiFailure } from './api-client.ts';

/** Ignores a failed write, since new policy must still arrive when the store is damaged. `doctor` reports that. */
export function tryWriteFacts({ store }: Device, write: (facts: Facts) => void): void {
  attempt(() => write(store.get().facts));
}

/** Adds how to rejoin to the error, if the fleet's server and not a proxy refused the device's token. */
export function withRejoinAdvice({ home }: Device, error: unknown): unknown {
  if (error instanceof ApiFailure && error.status === 401 && error.code) {
    error.message += `. ${isManaged(home) ? ASK_THE_ADMIN : 'Run `holdgate leave --force` and join with a new invite.'}`;
  }
  return error;
}

/** Runs a step and notes how it went, for `status`. */
export async function recordAttempt<T>(device: Device, name: 'pull' | 'push', step: () => Promise<T>): Promise<T> {
  try {
    const result = await step();
    tryWriteFacts(device, (facts) => facts.set(name, { last_success_at: timestamp(device.now()), error: null }));
    return result;
  } catch (error) {
    withRejoinAdvice(device, error);
    if (!device.signal?.aborted) {
      tryWriteFacts(device, (facts) => facts.update(name, (before) => ({ ...before, error: messageOf(error) })));
    }
    throw error;
  }
}
