import { hash } from 'node:crypto';

export const sha256 = (text: string | Uint8Array, encoding: 'hex' | 'base64url' = 'hex'): string =>
  hash('sha256', text, encoding);
