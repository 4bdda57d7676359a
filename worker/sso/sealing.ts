// What must leave the server's memory and stay secret is encrypted with a key that is not in the database.
import { decrypt, encrypt } from '../secrets.ts';
import type { Settings } from '../services.ts';

/** `use` is part of the key, so that what was sealed for one use or one row opens for no other. */
const secretFor = ({ adminToken, sso }: Settings, use: string): string =>
  JSON.stringify([use, adminToken, sso?.issuer, sso?.clientSecret]);

export const seal = (settings: Settings, use: string, value: unknown): Promise<string> =>
  encrypt(secretFor(settings, use), JSON.stringify(value));

/** Undefined if the text was not sealed for this use, or the server's secrets have changed since. */
export const unseal = <Value>(settings: Settings, use: string, sealed: string): Promise<Value | undefined> =>
  decrypt(secretFor(settings, use), sealed).then(JSON.parse, () => undefined);
