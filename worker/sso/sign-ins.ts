// A person's sign-in lasts while the provider vouches for them and a setting gives them a role.

import type { IdPageQuery, Person, Principal, Role } from '../../schema/access.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import type { SignInSummary } from '../../schema/sign-in.ts';
import { HOUR_MS, MINUTE_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { hashToken, mintToken } from '../secrets.ts';
import { SERVER_ACTOR } from '../store/audit.ts';
import type { Page } from '../store/database.ts';
import {
  claimCheck,
  endPersonSignIn,
  findPersonSignIn,
  findPersonSignInByToken,
  listPersonSignIns,
  savePersonSignIn,
  updatePersonSignIn,
} from '../store/person-sign-ins.ts';
import type { PersonSignInRow } from '../store/tables.ts';
import { followPerson } from '../store/verified-owners.ts';
import { askAgain, PROVIDER_TIMEOUT_MS, type Vouched } from './provider.ts';
import { requireSomeRole, roleOf, whyNoRole } from './roles.ts';
import { seal, unseal } from './sealing.ts';
import { requireSso, type SsoSettings } from './settings.ts';

const LIFETIME_MS = 12 * HOUR_MS;
/** Without a refresh token, the provider cannot be asked again. */
const UNCHECKED_LIFETIME_MS = 15 * MINUTE_MS;
const CHECK_EVERY_MS = 5 * MINUTE_MS;
/** After this long, a request that claimed the check is taken to have died. */
const CLAIM_MS = 3 * PROVIDER_TIMEOUT_MS;
/** How long a request waits for another's check, at each try. Together they outlast the provider's time limit. */
const WAITS_MS = [25, 50, 100, 200, 400, 800, 1600, 3200, 4800];

/** The same in every sign-in, so that the audit log follows a person through a change of address. */
async function actorOf({ issuer, subject, email }: Person): Promise<{ id: string; name: string }> {
  return { id: `person-${(await hashToken(JSON.stringify([issuer, subject]))).slice(0, 32)}`, name: email };
}

const refreshTokenOf = (id: string): string => `refresh token ${id}`;

/** Refuses a person who has no role. `hostname` is null for a browser. */
export async function startSignIn(
  { db, now, settings }: Scope,
  { person, refreshToken, at = now }: Vouched,
  hostname: string | null,
): Promise<{ token: string; tokenHash: string; expiresAt: number }> {
  const role = requireSomeRole(person, requireSso(settings).members);
  const id = timePrefixedId(now);
  const { token, tokenHash } = await mintToken('signIn');
  const expiresAt = at + (refreshToken ? LIFETIME_MS : UNCHECKED_LIFETIME_MS);
  const row: PersonSignInRow = {
    ...{ id, tokenHash, person, hostname, expiresAt },
    ...{ createdAt: now, checkedAt: at, checkingUntil: 0, endedBecause: null },
    refreshToken: refreshToken ? await seal(settings, refreshTokenOf(id), refreshToken) : null,
  };
  await savePersonSignIn({ db, now, caller: await actorOf(person) }, row, role);
  return { token, tokenHash, expiresAt };
}

function ended(why: string, hostname: string | null = null): ApiFailure {
  const fix = hostname === null ? 'sign in again' : 'run `holdgate fleet login URL` again';
  return new ApiFailure('sign_in_ended', `the sign-in has ended: ${why}; ${fix}`);
}

async function end({ db, now }: Scope, row: PersonSignInRow, why: string): Promise<never> {
  await endPersonSignIn({ db, now, caller: SERVER_ACTOR }, row, why);
  throw ended(why, row.hostname);
}

/** A provider that cannot be asked ends nothing: the request fails, and the next one asks again. */
async function check(scope: Scope, sso: SsoSettings, row: PersonSignInRow): Promise<void> {
  const { db, now, settings } = scope;
  const use = refreshTokenOf(row.id);
  const refreshToken = await unseal<string>(settings, use, row.refreshToken ?? '');
  if (!refreshToken) return end(scope, row, "the server's secrets were changed");
  const keep = async (rotated: string): Promise<void> =>
    updatePersonSignIn(db, row.id, { refreshToken: await seal(settings, use, rotated) });
  try {
    const person = await askAgain(sso, row.person, refreshToken, keep);
    await updatePersonSignIn(db, row.id, { person, checkedAt: now, checkingUntil: 0 });
    await followPerson(scope, person);
  } catch (error) {
    if (error instanceof ApiFailure && error.code === 'sign_in_refused') return end(scope, row, error.message);
    await updatePersonSignIn(db, row.id, { checkingUntil: 0 });
    throw error;
  }
}

/** One request asks the provider and the others wait, since a provider ends a sign-in whose refresh token is used twice. */
async function checkedLately(scope: Scope, sso: SsoSettings, first: PersonSignInRow): Promise<PersonSignInRow> {
  const { db, now } = scope;
  let row: PersonSignInRow | undefined = first;
  for (const wait of WAITS_MS) {
    if (!row) throw ended('it was erased');
    if (row.endedBecause !== null) throw ended(row.endedBecause, row.hostname);
    if (row.expiresAt <= now) throw ended(`it expired at ${timestamp(row.expiresAt)}`, row.hostname);
    if (row.refreshToken === null || now - row.checkedAt < CHECK_EVERY_MS) return row;
    const claimed = await claimCheck(db, row, now, now + CLAIM_MS);
    if (claimed) {
      const checking = check(scope, sso, claimed);
      // If the caller hung up and the work stopped, a rotated refresh token would be lost.
      scope.keepRunning?.(checking.catch(() => {}));
      await checking;
    } else await new Promise((wake) => setTimeout(wake, wait));
    row = await findPersonSignIn(db, first.id);
  }
  throw new ApiFailure('provider_unavailable', 'the identity provider is slow to answer; try again shortly');
}

const isFrom = ({ issuer }: Person, sso: SsoSettings): boolean => new URL(issuer).href === new URL(sso.issuer).href;

/** The role is worked out at each request, so that a change of the settings counts at once. */
export async function principalOfSignIn(scope: Scope, found: PersonSignInRow | undefined): Promise<Principal> {
  if (!found) throw ended('it expired or was erased');
  const { sso } = scope.settings;
  if (!sso || !isFrom(found.person, sso)) return end(scope, found, 'the server no longer uses that provider');
  const row = await checkedLately(scope, sso, found);
  const { id, person, expiresAt } = row;
  const role = roleOf(person, sso.members) ?? (await end(scope, row, whyNoRole(person, sso.members)));
  return { ...(await actorOf(person)), role, person, sign_in: { id, expires_at: timestamp(expiresAt) } };
}

/** Ends the sign-in that a browser started. A token from `fleet login` that was pasted into one goes on. */
export async function endBrowserSignIn({ db, now }: Scope, tokenHash: string): Promise<void> {
  const row = await findPersonSignInByToken(db, tokenHash);
  if (row?.hostname === null) await endPersonSignIn({ db, now, caller: await actorOf(row.person) }, row, 'signed out');
}

/** Asks nothing of the provider, so that a person can log out while it is down. */
export async function logOut({ db, now }: Scope, token: string): Promise<void> {
  const row = await findPersonSignInByToken(db, await hashToken(token));
  if (!row) throw new ApiFailure('unauthorized', 'the token is not that of a sign-in');
  await endPersonSignIn({ db, now, caller: await actorOf(row.person) }, row, 'logged out');
}

export function listSignIns({ db, now, settings: { sso } }: Scope, query: IdPageQuery): Promise<Page<SignInSummary>> {
  const roleNow = (person: Person): Role | undefined => sso && roleOf(person, sso.members);
  return listPersonSignIns(db, query, ({ id, person, hostname, endedBecause, createdAt, checkedAt, expiresAt }) => ({
    ...{ id, email: person.email, role: roleNow(person) ?? null, hostname },
    state: endedBecause === null ? (expiresAt > now ? 'active' : 'expired') : 'ended',
    ended_because: endedBecause,
    ...{ created_at: timestamp(createdAt), checked_at: timestamp(checkedAt), expires_at: timestamp(expiresAt) },
  }));
}
