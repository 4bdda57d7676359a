import * as v from 'valibot';
import { fromBase64Url, toBase64Url, utf8 } from './bytes.ts';
import { Count, Id } from './common.ts';

const PREFIX = 'hg1_';

/** All that a device needs to enrol without trusting the Worker for the key or the newest serial. */
export const InviteCode = v.object({
  url: v.pipe(v.string(), v.url()),
  token: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  fleet: Id,
  fingerprint: v.pipe(v.string(), v.hexadecimal()),
  serial: Count,
});
export type InviteCode = v.InferOutput<typeof InviteCode>;

export const encodeInviteCode = (invite: InviteCode): string => PREFIX + toBase64Url(utf8(JSON.stringify(invite)));

/** White space is ignored, since chat and mail wrap long codes. */
export function decodeInviteCode(code: string): InviteCode | undefined {
  const compact = code.replace(/\s/g, '');
  if (!compact.startsWith(PREFIX)) return undefined;
  try {
    return v.parse(InviteCode, JSON.parse(new TextDecoder().decode(fromBase64Url(compact.slice(PREFIX.length)))));
  } catch {
    return undefined;
  }
}
