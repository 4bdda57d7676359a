// From what a provider says of someone to a person, or a refusal.
import type { Person } from '../../schema/access.ts';
import { ownerKey } from '../../schema/health.ts';
import { ApiFailure } from '../errors.ts';
import { isGoogle } from './dialects.ts';

export type Claims = Record<string, unknown>;

/** The Kelvin sign is refused because its lower case is a plain k, which would make it somebody else's address. */
const ADDRESS = /^(?!.*\u212a)[^\s@\p{C}]{1,64}@[^\s@\p{C}]{1,190}$/u;

/** Some providers send their booleans as text. */
const isTrue = (claim: unknown): boolean => claim === true || claim === 'true' || claim === '1';

function isVerified(issuer: string, { email, email_verified, xms_edov, hd }: Claims): boolean {
  // A private Google account can keep an address after its holder has lost the mailbox. Only hosted ones have `hd`.
  if (isGoogle(issuer) && !hd && !/@gmail\.com$/i.test(String(email))) return false;
  // Entra has no `email_verified`. Its optional claim says that the owner of the address's domain is verified.
  return isTrue(email_verified ?? xms_edov);
}

function emailIn(issuer: string, sources: Claims[]): string {
  const withEmail = sources.filter(({ email }) => typeof email === 'string' && ADDRESS.test(email));
  // An address and the word that it is verified must come from the same source.
  const source = withEmail.find((claims) => 'email_verified' in claims || 'xms_edov' in claims) ?? withEmail[0];
  if (!source) throw new ApiFailure('sign_in_refused', 'the provider gave no email address for this account');
  const email = ownerKey(String(source.email));
  if (isVerified(issuer, source)) return email;
  throw new ApiFailure('sign_in_refused', `the provider has not verified the email address ${email}`);
}

function groupsIn(claim: string, sources: Claims[]): string[] {
  const groups = sources.find((claims) => Object.hasOwn(claims, claim))?.[claim];
  const isLeftOut = (claims: Claims): boolean =>
    Object.hasOwn(Object(claims._claim_names), claim) || (claim === 'groups' && isTrue(claims.hasgroups));
  if (groups === undefined && sources.some(isLeftOut)) {
    throw new ApiFailure(
      'sign_in_refused',
      'the provider left out the groups of this account, which has too many; have it send only the groups that are assigned to this application',
    );
  }
  return [groups].flat().filter((group) => typeof group === 'string');
}

/** `sources` are the provider's answer about the person and their ID token. The first that has a claim counts. */
export const personFrom = (issuer: string, subject: string, sources: Claims[], groupsClaim: string): Person => ({
  issuer,
  subject,
  email: emailIn(issuer, sources),
  groups: groupsIn(groupsClaim, sources),
});
