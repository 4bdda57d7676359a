export type Bytes = Uint8Array<ArrayBuffer>;

export const utf8 = (text: string): Bytes => new TextEncoder().encode(text);

export function toBase64Url(bytes: Bytes): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
}

/** Reads plain base64 too. */
export function fromBase64Url(text: string): Bytes {
  const binary = atob(text.replaceAll('-', '+').replaceAll('_', '/'));
  // Many times quicker than `Uint8Array.from`, which matters for a tarball within a Worker's CPU limit.
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

const toHex = (bytes: Bytes): string => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');

export const randomHex = (byteCount: number): string => toHex(crypto.getRandomValues(new Uint8Array(byteCount)));

export async function sha256Hex(bytes: Bytes): Promise<string> {
  return toHex(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes)));
}

/** Sorts by time, and is random so that a device restored from a backup never reuses one. */
export const timePrefixedId = (now: number): string => Math.floor(now).toString(16).padStart(12, '0') + randomHex(10);

/** The time that an id starts with, if it looks like one of `timePrefixedId`'s. */
export function timeOfId(id: string): number | undefined {
  const [digits] = /^[\da-f]{12}/.exec(id) ?? [];
  return digits === undefined ? undefined : Number.parseInt(digits, 16);
}
