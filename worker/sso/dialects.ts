// Where Google and Microsoft Entra depart from plain OpenID Connect.
import type { AuthorizationServer } from 'oauth4webapi';

export const isGoogle = (issuer: string): boolean => new URL(issuer).host === 'accounts.google.com';

export const isEntra = (issuer: string): boolean =>
  /^(login\.(partner\.)?microsoftonline\.(com|us|cn)|sts\.windows\.net)$/.test(new URL(issuer).host);

/** The parameters that ask for a person's address and groups, and for a refresh token. */
export function accessParameters(
  { issuer, scopes_supported: offered }: AuthorizationServer,
  chosenScopes: string | undefined,
): Record<string, string> {
  const optional = ['offline_access', 'groups'].filter((name) => offered?.includes(name));
  const scope = chosenScopes ?? ['openid', 'email', 'profile', ...optional].join(' ');
  // Google has no scope for a refresh token, and gives one only when it has asked for consent.
  if (isGoogle(issuer)) return { scope, access_type: 'offline', prompt: 'consent' };
  // The standard wants consent with this scope. Entra does not, and would stop people who may not give it.
  return scope.split(' ').includes('offline_access') && !isEntra(issuer) ? { scope, prompt: 'consent' } : { scope };
}
