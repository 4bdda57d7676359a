// A command starts a hand-off, a person signs in and confirms it in any browser, and the command collects the result.
import { timestamp } from '../../schema/common.ts';
import type { HandOff } from '../../schema/sign-in.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { hashToken, mintToken } from '../secrets.ts';
import { advanceHandOff, findHandOff, saveHandOff } from '../store/hand-offs.ts';
import type { HandOffRow } from '../store/tables.ts';
import type { Vouched } from './provider.ts';
import type { PurposeName } from './purposes.ts';
import { seal, unseal } from './sealing.ts';
import { requireSso } from './settings.ts';

const LIFETIME_MS = 10 * MINUTE_MS;
/** There are no vowels, so that a code spells no word. */
const CODE_LETTERS = 'BCDFGHJKLMNPQRSTVWXZ';

/** People type a code in any case, with or without its dash. */
const tidyCode = (typed: string): string =>
  typed
    .toUpperCase()
    .replace(/[^A-Z]/g, '')
    .replace(/^.{4}/, '$&-');

const newCode = (): string =>
  tidyCode(
    Array.from(crypto.getRandomValues(new Uint32Array(8)), (n) => CODE_LETTERS[n % CODE_LETTERS.length]).join(''),
  );

const resultOf = ({ secretHash }: HandOffRow): string => `hand-off ${secretHash}`;

const gone = (): ApiFailure =>
  new ApiFailure('unauthorized', 'that request has expired or was used already; run the command again');

/** `about` is the id of what the purpose concerns. */
export async function startHandOff(
  { db, now, settings, address }: Scope,
  { purpose, hostname, about }: { purpose: PurposeName; hostname: string; about?: string },
): Promise<HandOff> {
  requireSso(settings);
  const { token: secret, tokenHash: secretHash } = await mintToken('handOff');
  const [code, expiresAt] = [newCode(), now + LIFETIME_MS];
  const asked = { purpose, about: about ?? null, hostname: hostname.toWellFormed(), address: address ?? null };
  await saveHandOff(db, { ...asked, code, secretHash, expiresAt, state: 'waiting', result: null }, now);
  return { code, secret, expires_at: timestamp(expiresAt) };
}

export const handOffWithCode = ({ db, now }: Scope, typed: string): Promise<HandOffRow | undefined> =>
  findHandOff(db, 'code', tidyCode(typed), now);

/** Gives text that only `confirmHandOff` can read. It goes to the browser of the person who signed in, and to no other. */
export const offerHandOff = ({ settings, now }: Scope, row: HandOffRow, vouched: Vouched): Promise<string> =>
  seal(settings, resultOf(row), { ...vouched, at: now });

/** True if this offer is the one that stands, so that a double click is not an error. */
export async function confirmHandOff(scope: Scope, row: HandOffRow, offer: string): Promise<boolean> {
  if (!(await unseal(scope.settings, resultOf(row), offer))) return false;
  if (row.state === 'waiting') await advanceHandOff(scope.db, row, { state: 'confirmed', result: offer });
  const result = (await handOffWithCode(scope, row.code))?.result;
  return result === offer || result === (await hashToken(offer));
}

/** Tells the command why, so that it does not wait on. */
export async function refuseHandOff({ db }: Scope, row: HandOffRow, why: string): Promise<void> {
  if (row.state === 'waiting') await advanceHandOff(db, row, { state: 'refused', result: why });
}

/** Undefined while the person has not answered. Of any number of requests, one gets the result. */
export async function collectHandOff(
  { db, now, settings }: Scope,
  secret: string,
  { purpose, about }: { purpose: PurposeName; about?: string },
): Promise<(Vouched & { hostname: string }) | undefined> {
  const row = await findHandOff(db, 'secretHash', await hashToken(secret), now);
  if (row?.purpose !== purpose || row.about !== (about ?? null) || row.state === 'collected') throw gone();
  if (row.result === null) return undefined;
  if (row.state === 'refused') throw new ApiFailure('sign_in_refused', row.result);
  const vouched = await unseal<Vouched>(settings, resultOf(row), row.result);
  const collected = { state: 'collected', result: await hashToken(row.result) } as const;
  if (!vouched || !(await advanceHandOff(db, row, collected))) throw gone();
  return { ...vouched, hostname: row.hostname };
}
