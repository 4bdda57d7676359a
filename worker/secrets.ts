import { randomHex, sha256Hex, utf8 } from '../schema/bytes.ts';

/** A prefix lets people and secret scanners tell what a stray token is. */
const TOKEN_PREFIXES = { api: 'hga_', invite: 'hgi_', device: 'hgd_' };

export const hashToken = (token: string): Promise<string> => sha256Hex(utf8(token));

export async function mintToken(kind: keyof typeof TOKEN_PREFIXES): Promise<{ token: string; tokenHash: string }> {
  const token = TOKEN_PREFIXES[kind] + randomHex(32);
  return { token, tokenHash: await hashToken(token) };
}
