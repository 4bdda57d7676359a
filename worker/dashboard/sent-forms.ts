// A form acts once, however often a browser sends it. Every repeat gets the result of the first.
import { ApiFailure } from '../errors.ts';
import { decrypt, encrypt, hashToken } from '../secrets.ts';
import { claimForm, findFormResult, releaseForm, saveFormResult } from '../store/sent-forms.ts';
import type { Visit } from './visit.ts';

/** A hidden field with a random value, which tells a repeated form from one that was filled in again. */
export const FORM_ID_FIELD = 'form_id';

/** How long a repeat waits for the first request, at each try. */
const WAITS_MS = [50, 100, 200, 400, 800, 1600, 3200];

const keyOf = ({ caller }: Visit, secret: string): Promise<string> => hashToken(`${caller.id} ${secret}`);

/** What the form with this secret gave, if it has been sent and is done. */
export async function resultOfForm(visit: Visit, secret: string): Promise<string | undefined> {
  const stored = await findFormResult(visit.db, await keyOf(visit, secret));
  return stored === undefined ? undefined : decrypt(secret, stored);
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
      // A result can hold a new token, so it is encrypted with a secret that only the browser keeps.
      await saveFormResult(db, key, await encrypt(secret, result));
      return result;
    }
    const earlier = await resultOfForm(visit, secret);
    if (earlier !== undefined) return earlier;
    await new Promise((wake) => setTimeout(wake, wait));
  }
  throw new ApiFailure('state_conflict', 'this form was sent already; the audit log shows whether it took effect');
}
