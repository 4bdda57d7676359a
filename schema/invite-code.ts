import * as v from 'valibot';
import type { Fleet } from './api.ts';
import { fromBase64Url, toBase64Url, utf8 } from './bytes.ts';
import { Count, Id } from './common.ts';
import { Sha256 } from './package.ts';
import { fingerprint } from './signing.ts';

const PREFIX = 'hg1_';

/** All that a device needs to enrol without trusting the Worker for the key or the newest serial. */
export const InviteCode = v.object({
  url: v.pipe(v.string(), v.url()),
  token: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  fleet: Id,
  fingerprint: v.pipe(v.string(), v.hexadecimal()),
  serial: Count,
  /** Tells `join` to start with a sign-in. The server requires one whatever the code says. */
  sign_in: v.optional(v.boolean()),
  /** The hash of the fleet's signers, so that the server cannot hide them from a new device. */
  signers: v.optional(Sha256),
});
export type InviteCode = v.InferOutput<typeof InviteCode>;

/** What an invite says of the fleet as it is now. */
export const pinsOf = async (fleet: Fleet): Promise<Omit<InviteCode, 'url' | 'token'>> => ({
  fleet: fleet.id,
  fingerprint: await fingerprint(fleet.public_key),
  serial: fleet.serial,
  signers: fleet.signers?.sha256,
});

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
