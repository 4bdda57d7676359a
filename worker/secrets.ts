import { fromBase64Url, randomHex, sha256Hex, toBase64Url, utf8 } from '../schema/bytes.ts';
import { SIGN_IN_TOKEN_PREFIX } from '../schema/sign-in.ts';

/** A prefix lets people and secret scanners tell what a stray token is. */
const TOKEN_PREFIXES = { api: 'hga_', invite: 'hgi_', device: 'hgd_', signIn: SIGN_IN_TOKEN_PREFIX, handOff: 'hgh_' };
const IV_BYTES = 12;

export const hashToken = (token: string): Promise<string> => sha256Hex(utf8(token));

export async function mintToken(kind: keyof typeof TOKEN_PREFIXES): Promise<{ token: string; tokenHash: string }> {
  const token = TOKEN_PREFIXES[kind] + randomHex(32);
  return { token, tokenHash: await hashToken(token) };
}

async function cipherKey(secret: string) {
  const bytes = await crypto.subtle.digest('SHA-256', utf8(secret));
  return crypto.subtle.importKey('raw', bytes, 'AES-GCM', false, ['encrypt', 'decrypt']);
}

export async function encrypt(secret: string, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
  const data = await crypto.subtle.encrypt({ name: 'AES-GCM', iv }, await cipherKey(secret), utf8(text));
  return toBase64Url(new Uint8Array([...iv, ...new Uint8Array(data)]));
}

/** Rejects unless `encrypt` made the text with this secret. */
export async function decrypt(secret: string, encrypted: string): Promise<string> {
  const bytes = fromBase64Url(encrypted);
  const cipher = { name: 'AES-GCM', iv: bytes.slice(0, IV_BYTES) };
  return new TextDecoder().decode(await crypto.subtle.decrypt(cipher, await cipherKey(secret), bytes.slice(IV_BYTES)));
}
