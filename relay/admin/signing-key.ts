// The fleet's private key: on the admin's disk, and as one line that a colleague or a CI secret can hold.
import { renameSync } from 'node:fs';
import * as v from 'valibot';
import { Id } from '../../schema/common.ts';
import { rotationIn } from '../../schema/rotation.ts';
import { Envelope, generateKeyPair, KeyPair } from '../../schema/signing.ts';
import { UserError } from '../base/errors.ts';
import { readJson, removeFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';

const PREFIX = 'hgk1_';

const SigningKey = v.object({
  format: v.literal(1),
  ...KeyPair.entries,
  /** The chain that led to it, which a server restored from a backup may lack. */
  rotations: v.optional(v.array(Envelope), []),
  /** Set on an exported key, so that a server cannot have it sign for another fleet. */
  fleet: v.optional(Id),
});
export type SigningKey = v.InferOutput<typeof SigningKey>;

export const firstKey = (pair: KeyPair): SigningKey => ({ format: 1, ...pair, rotations: [] });

export const succeeds = (key: SigningKey, publicKey: string): boolean =>
  key.rotations.some((link) => rotationIn(link).previous_key === publicKey);

export const exportKey = (key: SigningKey, fleet: string): string =>
  PREFIX + Buffer.from(JSON.stringify({ ...key, fleet })).toString('base64url');

/** Takes an exported key, or a copy of the key's file. The error never repeats the text, which may be most of a key. */
export function importKey(text: string, source: string): SigningKey {
  const compact = text.replace(/\s/g, '');
  const json = compact.startsWith(PREFIX)
    ? Buffer.from(compact.slice(PREFIX.length), 'base64url').toString()
    : text.trim();
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), SigningKey), json);
  if (parsed.success) return parsed.output;
  throw new UserError(
    `${source} does not hold a whole signing key. Copy all that \`holdgate fleet export-key\` printed.`,
  );
}

export function keyFromEnv(): SigningKey | undefined {
  const text = process.env.HOLDGATE_SIGNING_KEY?.trim();
  return text ? importKey(text, 'HOLDGATE_SIGNING_KEY') : undefined;
}

export const readKey = (home: Home): SigningKey | undefined =>
  readJson(home.signingKey, SigningKey, 'Remove it, and run `holdgate fleet login URL --key FILE` with your backup.');

/** An unrelated key on disk may be another fleet's only copy, so it is moved aside and its new path returned. */
export function saveKey(home: Home, key: SigningKey): string | undefined {
  const old = readKey(home)?.public_key;
  const aside =
    old && old !== key.public_key && !succeeds(key, old) ? `${home.signingKey}.${old.slice(0, 8)}` : undefined;
  if (aside) renameSync(home.signingKey, aside);
  writeJson(home.signingKey, key);
  return aside;
}

// A new key is on disk before the server hears of it: a fleet bound to a lost key could never publish.

export const readNextKey = (home: Home): SigningKey | undefined =>
  readJson(home.nextSigningKey, SigningKey, 'Remove it, and try again.');

export const saveNextKey = (home: Home, key: SigningKey): void => writeJson(home.nextSigningKey, key);

/** The key on disk, once a change of key that the server has taken is finished here too. */
export function settleKey(home: Home, serverKey: string): SigningKey | undefined {
  const next = readNextKey(home);
  if (next?.public_key === serverKey) {
    saveKey(home, next);
    removeFile(home.nextSigningKey);
  }
  return readKey(home);
}

/** A person's own key as one of the fleet's signers. It is never the fleet's key, which admins share. */
export const readSignerKey = (home: Home): SigningKey | undefined =>
  readJson(
    home.signerKey,
    SigningKey,
    'Put your backup in its place, or remove it and have the signers add a new key.',
  );

export async function ensureSignerKey(home: Home): Promise<SigningKey> {
  const known = readSignerKey(home);
  if (known) return known;
  const key = firstKey(await generateKeyPair());
  writeJson(home.signerKey, key);
  return key;
}
