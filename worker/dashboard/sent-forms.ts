// A form acts once, however often a browser sends it. Every repeat gets the result of the first.
import { fromBase64Url, toBase64Url, utf8 } from '../../schema/bytes.ts';
import { ApiFailure } from '../errors.ts';
import { hashToken } from '../secrets.ts';
import { claimForm, findFormResult, releaseForm, saveFormResult } from '../store/sent-forms.ts';
import type { Visit } from './visit.ts';

/** A hidden field with a random value, which tells a repeated form from one that was filled in again. */
export const FORM_ID_FIELD = 'form_id';

/** How long a repeat waits for the first request, at each try. */
const WAITS_MS = [50, 100, 200, 400, 800, 1600, 3200];
const IV_BYTES = 12;

const keyOf = ({ caller }: Visit, secret: string): Promise<string> => hashToken(`${caller.id} ${secret}`);

/** A result can hold a new token, so it is stored encrypted with a secret that only the browser keeps. */
async function cipherKey(secret: string) {
  const bytes = await crypto.subtle.digest('SHA-256', utf8(secret));
  return crypto.subtle.importKey('raw', bytes, 'AES-GCM', false, ['encrypt', 'decrypt']);
}

async function encrypt(secret: string, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
  const data = await crypto.subtle.encrypt({ name: 'AES-GCM', iv }, await cipherKey(secret), utf8(text));
  return toBase64Url(new Uint8Array([...iv, ...new Uint8Array(data)]));
}

/** What the form with this secret gave, if it has been sent and is done. */
export async function resultOfForm(visit: Visit, secret: string): Promise<string | undefined> {
  const stored = await findFormResult(visit.db, await keyOf(visit, secret));
  if (stored === undefined) return undefined;
  const bytes = fromBase64Url(stored);
  const cipher = { name: 'AES-GCM', iv: bytes.slice(0, IV_BYTES) };
  return new TextDecoder().decode(await crypto.subtle.decrypt(cipher, await cipherKey(secret), bytes.slice(IV_BYTES)));
}

/** An action that fails is forgotten, so that the form can be sent again. */
export async function actOnce(visit: Visit, secret: string, act: () => Promise<string>): Promise<string> {
  const { db, now } = visit;
  const key = await keyOf(visit, secret);
  for (const wait of WAITS_MS) {
    if (await claimForm(db, key, now)) {
      const result = await act().catch(async (error: unknown) => {
        await releaseForm(db, key);
        throw error;
      });
      await saveFormResult(db, key, await encrypt(secret, result));
      return result;
    }
    const earlier = await resultOfForm(visit, secret);
    if (earlier !== undefined) return earlier;
    await new Promise((wake) => setTimeout(wake, wait));
  }
  throw new ApiFailure('state_conflict', 'this form was sent already; the audit log shows whether it took effect');
}
