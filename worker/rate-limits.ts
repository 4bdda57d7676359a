// Requests are counted in memory, so that a limit costs no row. On Cloudflare, each isolate counts for itself.
import { MINUTE_MS } from '../schema/time.ts';
import type { Scope } from './auth.ts';
import { ApiFailure, ERROR_STATUS } from './errors.ts';

/** Callers beyond this many in a minute share one count, so that made-up addresses cannot fill the memory. */
const MOST_CALLERS = 200_000;

/** How many requests each caller has made in this minute of the clock. */
class RateLimit {
  readonly #what: string;
  readonly #counts = new Map<string, number>();
  #minute = 0;

  constructor(what: string) {
    this.#what = what;
  }

  isSpent(caller: string, most: number, now: number): boolean {
    return (this.#counts.get(this.#keyOf(caller, now)) ?? 0) >= most;
  }

  /** The refusal, once the caller has had its share. */
  refusal(caller: string, most: number, now: number): ApiFailure | undefined {
    if (!this.isSpent(caller, most, now)) return undefined;
    const seconds = Math.ceil((MINUTE_MS - (now % MINUTE_MS)) / 1000);
    const message = `the limit is ${most} ${this.#what} a minute; try again in ${seconds} s`;
    return new ApiFailure('rate_limited', message, seconds);
  }

  /** Counts the request, or gives its refusal. */
  take(caller: string, most: number, now: number): ApiFailure | undefined {
    const refusal = this.refusal(caller, most, now);
    const key = this.#keyOf(caller, now);
    if (!refusal) this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    return refusal;
  }

  #keyOf(caller: string, now: number): string {
    const minute = Math.floor(now / MINUTE_MS);
    if (minute !== this.#minute) this.#counts.clear();
    this.#minute = minute;
    return this.#counts.size < MOST_CALLERS || this.#counts.has(caller) ? caller : '';
  }
}

const devices = new RateLimit('requests from one device');
const strangers = new RateLimit('requests without a valid token from one address');

/** Only a token that `find` knows is counted, and past its limit `find` is not called. */
export async function withinDeviceLimit<Found>(
  tokenHash: string,
  { settings, now }: Scope,
  find: () => Promise<Found>,
): Promise<Found> {
  const early = devices.refusal(tokenHash, settings.deviceRequests, now);
  if (early) throw early;
  const found = await find();
  // Others may have come while this one waited for the database.
  const late = found && devices.take(tokenHash, settings.deviceRequests, now);
  if (late) throw late;
  return found;
}

/** Counts a request that has no valid token, and gives its refusal when its address has made too many. */
export const countStranger = ({ address = '', settings, now }: Scope): ApiFailure | undefined =>
  strangers.take(address, settings.anonymousRequests, now);

export const isFlooding = ({ address = '', settings, now }: Scope): boolean =>
  strangers.isSpent(address, settings.anonymousRequests, now);

/** Only refused tokens count against an address, so that thousands of devices can share one. */
export const limited = (failure: ApiFailure, scope: Scope): ApiFailure =>
  (ERROR_STATUS[failure.code] === 401 && countStranger(scope)) || failure;
