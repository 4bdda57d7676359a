// A team's leads, each with a key of their own that the signed policy lets send mail to that team and do nothing else.
import * as v from 'valibot';
import { PublicKey } from './signing.ts';

const LeadName = v.pipe(
  v.string(),
  v.regex(/^[^\p{C}\p{Zl}\p{Zp}]{1,100}$/u, "A lead's name is 1 to 100 printable characters"),
);

/** Public keys by their holders' names. */
export const Leads = v.pipe(
  v.record(LeadName, PublicKey),
  v.check((leads) => new Set(Object.values(leads)).size === Object.keys(leads).length, 'Each lead needs their own key'),
);
export type Leads = v.InferOutput<typeof Leads>;
