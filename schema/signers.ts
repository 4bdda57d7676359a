// A fleet's named signers, and how many of them must approve a release. Each set of signers approves the next.
import * as v from 'valibot';
import { sha256Hex, utf8 } from './bytes.ts';
import { Count, Id, Timestamp } from './common.ts';
import { Sha256 } from './package.ts';
import { type Approval, Envelope, type KeyPair, MAX_SIGNERS, PublicKey, signText, verify } from './signing.ts';

/** Devices below this feature level know only the fleet's key. */
export const SIGNERS_LEVEL = 2;

const KEY_PREFIX = 'hgs1_';

/** As people see a key. A bare one can start with a dash, and would be read as an option. */
export const signerKeyText = (key: string): string => KEY_PREFIX + key;

export const SignerName = v.pipe(
  v.string(),
  v.trim(),
  v.regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N} .'@+_-]{0,63}$/u,
    "A signer's name is up to 64 letters, digits, spaces and the marks of an email address",
  ),
);

export const signerNameKey = (name: string): string => name.normalize('NFKC').toLowerCase();

/** The last character of 32 bytes in base64url has two spare bits. They must be zero, so that a key has one spelling. */
const SignerKey = v.pipe(
  PublicKey,
  v.regex(/[AEIMQUYcgkosw048]$/, 'Expected a key exactly as `holdgate fleet signers key` printed it'),
);

export const SignerKeyText = v.pipe(
  v.string(),
  v.trim(),
  v.startsWith(KEY_PREFIX, `Expected what \`holdgate fleet signers key\` printed, which starts with ${KEY_PREFIX}`),
  v.transform((text) => text.slice(KEY_PREFIX.length)),
  SignerKey,
);

const Signer = v.object({ name: SignerName, key: SignerKey });
export type Signer = v.InferOutput<typeof Signer>;

const areDistinct = (values: string[]): boolean => new Set(values).size === values.length;

const setEntries = {
  format: v.literal(1),
  fleet: Id,
  /** Counts from 1. */
  version: Count,
  /** The hash of the set before. The first has none, and the fleet's key signs it. */
  previous: v.nullable(Sha256),
  signers: v.pipe(v.array(Signer), v.maxLength(MAX_SIGNERS, `A fleet has at most ${MAX_SIGNERS} signers`)),
  threshold: v.pipe(Count, v.minValue(1, 'The threshold must be 1 or more')),
  /** It still signs for devices that are too old for signers, and never counts towards the threshold. */
  fleet_key: PublicKey,
  /** The release that was in force when this set was made, which stays good without being approved again. */
  release: v.nullable(v.object({ serial: Count, sha256: Sha256 })),
  created_at: Timestamp,
};

/** What is signed. */
export const SignerSet = v.pipe(
  v.object(setEntries),
  v.check((set) => set.threshold <= set.signers.length, 'The threshold would be above the number of signers'),
  v.check((set) => areDistinct(set.signers.map(({ name }) => signerNameKey(name))), 'Two signers would share a name'),
  v.check((set) => areDistinct(set.signers.map(({ key }) => key)), 'Two signers would share a key'),
  v.check(
    // Decoding ignores the last character's spare bits, so that character is left out.
    (set) => set.signers.every(({ key }) => key.slice(0, -1) !== set.fleet_key.slice(0, -1)),
    "The fleet's key cannot be a signer's, since several people may have it",
  ),
);
export type SignerSet = v.InferOutput<typeof SignerSet>;

/** A verified set, with the hash of its signed bytes. */
export const Signers = v.object({ ...setEntries, sha256: Sha256 });
export type Signers = v.InferOutput<typeof Signers>;

/** Every set that a fleet has had, oldest first. */
export const SignerChain = v.pipe(v.array(Envelope), v.maxLength(1000));

/** Whom a device, an admin's machine or the server believes. With `signers`, `publicKey` alone is not believed. */
export interface Trust {
  publicKey: string;
  fleet: string;
  signers?: Signers | undefined;
}

export const trustIn = (fleet: { id: string; public_key: string; signers?: Signers | undefined }): Trust => ({
  publicKey: fleet.public_key,
  fleet: fleet.id,
  signers: fleet.signers,
});

export const hashOfPayload = (payload: string): Promise<string> => sha256Hex(utf8(payload));

/** What signers are asked to approve. */
export type Approvable = Pick<Envelope, 'type' | 'payload' | 'signatures'>;

/** An approval names the set that it was given under, so it counts under no other, such as one with a lower threshold. */
const approvedText = ({ type, payload }: Approvable, under: Signers | undefined): string =>
  `${type} ${under?.sha256 ?? 'first'}\n${payload}`;

export async function approve(subject: Approvable, under: Signers | undefined, keys: KeyPair): Promise<Approval> {
  const { signature } = await signText('approval', approvedText(subject, under), keys);
  return { key: keys.public_key, signature };
}

/** Goes through the signers and not the signatures, so nobody counts twice. */
export async function approversAmong(
  signers: readonly Signer[],
  subject: Approvable,
  under: Signers | undefined,
): Promise<Signer[]> {
  const payload = approvedText(subject, under);
  const approvers: Signer[] = [];
  for (const signer of signers) {
    const signature = subject.signatures?.find(({ key }) => key === signer.key)?.signature;
    if (signature && (await verify('approval', { type: 'approval', payload, signature }, signer.key))) {
      approvers.push(signer);
    }
  }
  return approvers;
}

/** How many more signers must approve. A change of signers needs the threshold of both sets, as in TUF. */
export async function approvalsMissing(
  subject: Approvable,
  under: Signers | undefined,
  next?: SignerSet,
): Promise<number> {
  let missing = 0;
  for (const set of [under, next]) {
    if (set) missing = Math.max(missing, set.threshold - (await approversAmong(set.signers, subject, under)).length);
  }
  return missing;
}

/** Why a release is not the fleet's, or undefined if it is. */
export async function releaseSignatureProblem(envelope: Envelope, trust: Trust): Promise<string | undefined> {
  const { signers, publicKey } = trust;
  if (!signers) {
    const isSigned = await verify('release', envelope, publicKey);
    return isSigned ? undefined : "the release's signature does not match the fleet's key";
  }
  const missing = envelope.type === 'release' ? await approvalsMissing(envelope, signers) : signers.threshold;
  if (missing === 0 || (await hashOfPayload(envelope.payload)) === signers.release?.sha256) return undefined;
  return `the release is approved by ${signers.threshold - missing} of the fleet's signers, and needs ${signers.threshold}`;
}

/** Mail and drafts change no rule and run nothing, so any one signer may sign them, and so may the fleet's key. */
export async function isSignedByOne(type: 'mail' | 'draft', envelope: Envelope, trust: Trust): Promise<boolean> {
  const { signers, publicKey } = trust;
  for (const key of signers ? [signers.fleet_key, ...signers.signers.map(({ key }) => key)] : [publicKey]) {
    if (await verify(type, envelope, key)) return true;
  }
  return false;
}

/** Reads a set without verifying it. Undefined unless it is well formed. */
export async function signersIn(payload: string): Promise<Signers | undefined> {
  const set = v.safeParse(v.pipe(v.string(), v.parseJson(), SignerSet), payload);
  return set.success ? { ...set.output, sha256: await hashOfPayload(payload) } : undefined;
}

export const comesNext = (set: SignerSet, { fleet, signers }: Trust): boolean =>
  set.fleet === fleet && set.version === (signers?.version ?? 0) + 1 && set.previous === (signers?.sha256 ?? null);

/** The sets that lead on from the trusted one, or from the fleet's key, in order. Any other is passed over. */
export async function followSigners(chain: readonly Envelope[], trust: Trust): Promise<Signers[]> {
  const followed: Signers[] = [];
  for (const envelope of chain) {
    const signers = followed.at(-1) ?? trust.signers;
    const next = envelope.type === 'signers' ? await signersIn(envelope.payload) : undefined;
    if (!next || !comesNext(next, { ...trust, signers })) continue;
    if (!signers && !(await verify('signers', envelope, trust.publicKey))) continue;
    if ((await approvalsMissing(envelope, signers, next)) === 0) followed.push(next);
  }
  return followed;
}

/** The set that an invite names by its hash, which needs no signature. */
export async function findPinnedSigners(
  chain: readonly Envelope[],
  sha256: string | undefined,
): Promise<Signers | undefined> {
  if (!sha256) return undefined;
  const sets = await Promise.all(chain.map(({ payload }) => signersIn(payload)));
  return sets.find((set) => set?.sha256 === sha256);
}
