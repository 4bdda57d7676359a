import * as v from 'valibot';
import { type Bytes, fromBase64Url, sha256Hex, toBase64Url, utf8 } from './bytes.ts';

const ALGORITHM = 'Ed25519';

/** Raw key bytes in base64url: exported JWKs differ between runtimes. */
const RawKey = v.pipe(v.string(), v.regex(/^[\w-]{43}$/, 'Expected 32 bytes in base64url'));
export const PublicKey = RawKey;

export const KeyPair = v.object({ public_key: PublicKey, private_key: RawKey });
export type KeyPair = v.InferOutput<typeof KeyPair>;

export type SignedType = 'release' | 'draft' | 'rotation' | 'mail' | 'lead_mail' | 'signers' | 'approval';

const Signature = v.pipe(v.string(), v.regex(/^[\w-]{86}$/, 'Expected 64 bytes in base64url'));

export const MAX_SIGNERS = 20;

/** One named signer's signature. */
export const Approval = v.object({ key: PublicKey, signature: Signature });
export type Approval = v.InferOutput<typeof Approval>;

/** `payload` is JSON text, kept as text so that the bytes checked are the bytes signed. */
export const Envelope = v.object({
  type: v.pipe(v.string(), v.regex(/^[a-z_]{1,32}$/)),
  payload: v.string(),
  /** By the fleet's key. Where that has not signed, this repeats an approval, which no key's check accepts. */
  signature: Signature,
  /** Only in a fleet with signers. A change of signers may be approved by all of two sets. */
  signatures: v.optional(v.pipe(v.array(Approval), v.maxLength(2 * MAX_SIGNERS))),
});
export type Envelope = v.InferOutput<typeof Envelope>;

const signedBytes = (type: SignedType, payload: string): Bytes => utf8(`holdgate/v1 ${type}\n${payload}`);

export async function generateKeyPair(): Promise<KeyPair> {
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  if (!('privateKey' in keys)) throw new TypeError('Expected a key pair');
  const { x, d } = await crypto.subtle.exportKey('jwk', keys.privateKey);
  return v.parse(KeyPair, { public_key: x, private_key: d });
}

export const fingerprint = (publicKey: string): Promise<string> => sha256Hex(fromBase64Url(publicKey));

export const sign = (type: SignedType, content: unknown, keys: KeyPair): Promise<Envelope> =>
  signText(type, JSON.stringify(content), keys);

export async function signText(type: SignedType, payload: string, keys: KeyPair): Promise<Envelope> {
  const jwk = { kty: 'OKP', crv: ALGORITHM, x: keys.public_key, d: keys.private_key };
  const key = await crypto.subtle.importKey('jwk', jwk, ALGORITHM, false, ['sign']);
  const signature = await crypto.subtle.sign(ALGORITHM, key, signedBytes(type, payload));
  return { type, payload, signature: toBase64Url(new Uint8Array(signature)) };
}

/** The caller names the type it wants, so that a signed draft can never pass as a release. */
export async function verify(type: SignedType, envelope: Envelope, publicKey: string): Promise<boolean> {
  if (envelope.type !== type) return false;
  const key = await crypto.subtle.importKey('raw', fromBase64Url(publicKey), ALGORITHM, false, ['verify']);
  return crypto.subtle.verify(ALGORITHM, key, fromBase64Url(envelope.signature), signedBytes(type, envelope.payload));
}
