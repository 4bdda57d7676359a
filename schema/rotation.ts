// The chain of signing keys: each key hands the fleet over to the next.
import * as v from 'valibot';
import { Count, Id, Timestamp } from './common.ts';
import { Envelope, PublicKey, verify } from './signing.ts';

/** What the outgoing key signs. */
export const Rotation = v.object({
  format: v.literal(1),
  fleet: Id,
  previous_key: PublicKey,
  public_key: PublicKey,
  /** The first release that the new key signs. A later release that is signed with the old key is refused. */
  serial: Count,
  created_at: Timestamp,
});
export type Rotation = v.InferOutput<typeof Rotation>;

/** POST /rotations. `release` is the current one's signature under the new key, or null before the first. */
export const RotateRequest = v.object({
  rotation: Envelope,
  /** The rotations before it, of which a server that was restored from a backup lacks some. */
  earlier: v.optional(v.pipe(v.array(Envelope), v.maxLength(1000)), []),
  release: v.nullable(v.object({ serial: Count, signature: Envelope.entries.signature })),
  /** In a fleet with signers: the new key's signature of the first set, for devices that have yet to learn of them. */
  signers_signature: v.optional(Envelope.entries.signature),
});

/** Limits how far a recovery may jump, so that serial numbers cannot run out. */
export const MAX_SERIAL_JUMP = 1_000_000;

/** POST /recovery. `rotations` lead from the server's key to `public_key`, unless `replace_key` is set. */
export const RecoveryRequest = v.object({
  public_key: PublicKey,
  rotations: v.pipe(v.array(Envelope), v.maxLength(1000)),
  release: Envelope,
  replace_key: v.optional(v.boolean()),
});

/** Only for a rotation that has been verified. */
export const rotationIn = ({ payload }: Pick<Envelope, 'payload'>): Rotation => JSON.parse(payload);

/**
 * The rotations that lead on from `publicKey`, in order. Any that the key of its turn did not sign is passed over, as
 * is any that returns to a key that was given up.
 */
export async function followRotations(
  envelopes: readonly Envelope[],
  { publicKey, fleet, formerKeys }: { publicKey: string; fleet: string; formerKeys: readonly string[] },
): Promise<Envelope[]> {
  const used = new Set([...formerKeys, publicKey]);
  const followed: Envelope[] = [];
  let current = publicKey;
  for (const envelope of envelopes) {
    if (!(await verify('rotation', envelope, current))) continue;
    const { success, output } = v.safeParse(v.pipe(v.string(), v.parseJson(), Rotation), envelope.payload);
    if (!success || output.fleet !== fleet || output.previous_key !== current || used.has(output.public_key)) continue;
    followed.push(envelope);
    current = output.public_key;
    used.add(current);
  }
  return followed;
}
