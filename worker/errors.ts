/** Every error that the API gives, with its status. Clients act on the code, so a code never changes its meaning. */
export const ERROR_STATUS = {
  bad_request: 400,
  bad_signature: 400,
  malformed: 400,
  needs_upgrade: 400,
  wrong_fleet: 400,
  beyond_policy: 400,
  unknown_team: 400,
  unauthorized: 401,
  token_expired: 401,
  token_revoked: 401,
  sign_in_ended: 401,
  invite_revoked: 401,
  invite_expired: 401,
  invite_used_up: 401,
  device_left: 401,
  device_revoked: 401,
  forbidden: 403,
  sign_in_required: 403,
  sign_in_refused: 403,
  not_found: 404,
  no_fleet: 404,
  no_sso: 404,
  method_not_allowed: 405,
  incomplete: 408,
  fleet_exists: 409,
  serial_conflict: 409,
  state_conflict: 409,
  name_taken: 409,
  too_large: 413,
  too_many: 429,
  rate_limited: 429,
  internal: 500,
  no_bucket: 501,
  not_configured: 503,
  provider_unavailable: 503,
  shutting_down: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A refusal whose message is meant for the caller. */
export class ApiFailure extends Error {
  readonly code: ErrorCode;
  readonly retryAfterSeconds: number | undefined;

  constructor(code: ErrorCode, message: string, retryAfterSeconds?: number) {
    super(message);
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }

  get body(): object {
    return { error: { code: this.code, message: this.message } };
  }
}

export function noSuch(thing: string): never {
  throw new ApiFailure('not_found', `there is no ${thing}`);
}

/** Drizzle's own message lists a query's parameters, which hold records and token hashes: only its cause is logged. */
export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}
