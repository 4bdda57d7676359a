// Signing in through an identity provider: people's sign-ins, and the hand-off from a command to a browser.
import * as v from 'valibot';
import { Role } from './access.ts';
import { Id, Timestamp, text } from './common.ts';

/** The dashboard's page on which a person confirms a hand-off. */
export const HAND_OFF_PATH = '/sign-in/command';

/** POST /logins. */
export const HandOffRequest = v.object({ hostname: v.pipe(text(255), v.nonEmpty('Expected the name of a machine')) });

export const HandOff = v.object({
  /** The person sees it in the terminal and in the browser. It collects nothing. */
  code: v.pipe(v.string(), v.regex(/^[A-Z]{4}-[A-Z]{4}$/)),
  /** Collects the result, once. It never goes to the browser. */
  secret: v.string(),
  expires_at: Timestamp,
});
export type HandOff = v.InferOutput<typeof HandOff>;

/** POST /logins/collect. */
export const CollectRequest = v.object({ secret: text(200) });

/** `login` is null until the person has confirmed. */
export const Collected = v.object({ login: v.nullable(v.object({ token: v.string(), expires_at: Timestamp })) });

/** What the token of a sign-in starts with, unlike an API token. */
export const SIGN_IN_TOKEN_PREFIX = 'hgs_';

/** POST /logins/end. */
export const EndLoginRequest = v.object({ token: text(200) });

/** An item of GET /sign-ins. */
export const SignInSummary = v.object({
  id: Id,
  email: v.string(),
  /** Null once no setting gives the person a role. */
  role: v.nullable(Role),
  /** The machine that ran `fleet login`, or null for a browser. */
  hostname: v.nullable(v.string()),
  state: v.picklist(['active', 'expired', 'ended']),
  ended_because: v.nullable(v.string()),
  created_at: Timestamp,
  /** When the provider last vouched for the person. */
  checked_at: Timestamp,
  expires_at: Timestamp,
});
export type SignInSummary = v.InferOutput<typeof SignInSummary>;
