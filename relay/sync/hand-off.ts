// Sends a person to a browser to sign in, and waits until they have answered there.
import { setTimeout as sleep } from 'node:timers/promises';
import { HAND_OFF_PATH, type HandOff } from '../../schema/sign-in.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import { UserError } from '../base/errors.ts';
import { ApiFailure } from './api-client.ts';

const POLL_MS = 1000;
/** The server ends a hand-off sooner. This is for one that has gone silent. */
const MOST_WAIT_MS = 11 * MINUTE_MS;

/** The link is made here, so that a server cannot have this machine open some other address. */
export const handOffLink = (url: string, { code }: HandOff): string => `${url}${HAND_OFF_PATH}?code=${code}`;

const mayPass = (error: unknown): boolean =>
  error instanceof ApiFailure && (error.status === undefined || error.status === 429 || error.status >= 500);

/** Calls `collect` until it gives a result or the server refuses. A network that drops for a while loses nothing. */
export async function awaitHandOff<Result>(collect: () => Promise<Result | null>): Promise<Result> {
  const deadline = Date.now() + MOST_WAIT_MS;
  while (Date.now() < deadline) {
    await sleep(POLL_MS);
    const result = await collect().catch((error: unknown) => {
      if (mayPass(error)) return null;
      throw error;
    });
    if (result !== null) return result;
  }
  throw new UserError('Nobody confirmed in a browser in time. Run the command again.');
}
