// A browser trades a token for a cookie. The token is checked again at every request, so the cookie ends with it.
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { Principal } from '../../schema/access.ts';
import { randomHex } from '../../schema/bytes.ts';
import { principalOfToken, ROOT, type Scope } from '../auth.ts';
import { hashToken } from '../secrets.ts';
import { endBrowserSignIn } from '../sso/sign-ins.ts';
import { deleteSignIn, findSignIn, saveSignIn } from '../store/sign-ins.ts';
import { browserOrigin } from './security.ts';

const LIFETIME_SECONDS = 7 * 86_400;

/** No other host can set a cookie with this prefix, but only https can have one. */
const SECURE_PREFIX = '__Host-';
const COOKIE = 'holdgate';

const cookieOf = (http: Context): string | undefined =>
  getCookie(http, SECURE_PREFIX + COOKIE) ?? getCookie(http, COOKIE);

/** Lax, so that a link from chat opens signed in, and the identity provider can send the browser back. */
export function cookieFor(http: Context, name: string = COOKIE) {
  const secure = browserOrigin(http).startsWith('https:');
  const options = { secure, httpOnly: true, sameSite: 'Lax', path: '/' } as const;
  return { name: secure ? SECURE_PREFIX + name : name, options };
}

/** The server's secret is part of the key, so changing it signs everyone out. */
const keyOf = (cookie: string, { settings }: Scope): Promise<string> => hashToken(`${cookie} ${settings.adminToken}`);

/** Throws as the API does when the token is not good. */
export async function signIn(http: Context, scope: Scope, token: string): Promise<void> {
  const tokenHash = await hashToken(token);
  await principalOfToken(tokenHash, scope);
  // A person chose the server's secret, so its hash could be guessed from a copy of the database.
  await rememberSignIn(http, scope, token === scope.settings.adminToken ? null : tokenHash);
}

/** Gives the browser a cookie that stands for the token with this hash, or for the server's secret. */
export async function rememberSignIn(http: Context, scope: Scope, tokenHash: string | null): Promise<void> {
  const { db, now } = scope;
  const cookie = randomHex(32);
  await saveSignIn(db, { key: await keyOf(cookie, scope), tokenHash, expiresAt: now + LIFETIME_SECONDS * 1000 }, now);
  const { name, options } = cookieFor(http);
  setCookie(http, name, cookie, { ...options, maxAge: LIFETIME_SECONDS });
}

export async function signOut(http: Context, scope: Scope): Promise<void> {
  const cookie = cookieOf(http);
  const found = cookie && (await findSignIn(scope.db, await keyOf(cookie, scope), scope.now));
  if (found) await deleteSignIn(scope.db, found.key);
  if (found && found.tokenHash !== null) await endBrowserSignIn(scope, found.tokenHash);
  const { name, options } = cookieFor(http);
  deleteCookie(http, name, options);
}

/** Who the browser is signed in as, if anyone. */
export async function signedInAs(http: Context, scope: Scope): Promise<Principal | undefined> {
  const cookie = cookieOf(http);
  const found = cookie && (await findSignIn(scope.db, await keyOf(cookie, scope), scope.now));
  if (!found) return undefined;
  return found.tokenHash === null ? ROOT : principalOfToken(found.tokenHash, scope);
}
