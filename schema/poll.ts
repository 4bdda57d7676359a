import * as v from 'valibot';
import { Assignment } from './api.ts';
import { Id, Timestamp } from './common.ts';
import { ExceptionNotice } from './exception.ts';
import { MAX_MAIL_IN_POLL } from './mail.ts';
import { MAX_REPLIES_IN_POLL, ReportReply } from './report.ts';
import { SignerChain } from './signers.ts';
import { Envelope } from './signing.ts';

/**
 * Answers GET /device/release, with an ETag: 304 when unchanged, 204 when there is nothing to send. `release` is null
 * before the first. Each further field is optional, and is left out when it has nothing to say.
 */
export const Poll = v.object({
  ...Assignment.entries,
  release: v.nullable(Assignment.entries.release),
  /** Every change of the signing key, oldest first. */
  rotations: v.optional(v.array(Envelope)),
  /** Every set of signers, oldest first. */
  signers: v.optional(SignerChain),
  /** The open backtests that the device has not answered. */
  backtests: v.optional(v.pipe(v.array(Id), v.maxLength(100))),
  /** The device's requests and grants. One that is not listed is over. */
  exceptions: v.optional(v.pipe(v.array(ExceptionNotice), v.maxLength(1000))),
  /** Comes with `exceptions`, so that a device whose clock is wrong can tell how long ago each was granted. */
  server_time: v.optional(Timestamp),
  /** The device's reports that were closed lately, oldest first. */
  replies: v.optional(v.pipe(v.array(ReportReply), v.maxLength(MAX_REPLIES_IN_POLL))),
  /** The newest unexpired admin mail for the device, oldest first. */
  mail: v.optional(v.pipe(v.array(Envelope), v.maxLength(MAX_MAIL_IN_POLL))),
  /** The same from the leads of its teams. It stands apart, since a device of 0.1.0 would take it for a forgery. */
  lead_mail: v.optional(v.pipe(v.array(Envelope), v.maxLength(MAX_MAIL_IN_POLL))),
});
export type Poll = v.InferOutput<typeof Poll>;
