// All that is said to the identity provider: the code flow with PKCE, and asking again with a refresh token.
import * as oauth from 'oauth4webapi';
import type { Person } from '../../schema/access.ts';
import { HOUR_MS } from '../../schema/time.ts';
import { ApiFailure } from '../errors.ts';
import { type Claims, personFrom } from './claims.ts';
import { accessParameters, isEntra } from './dialects.ts';
import { explain } from './failures.ts';
import type { SsoSettings } from './settings.ts';

/** The longest that one conversation with the provider takes, over all its requests. */
export const PROVIDER_TIMEOUT_MS = 10_000;
const METADATA_KEPT_MS = HOUR_MS;

/** What ties the provider's answer to the browser that asked. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
  redirectUri: string;
}

/** A person for whom the provider has just vouched, and the means to ask it again. */
export interface Vouched {
  person: Person;
  refreshToken: string | undefined;
  /** When it vouched, if that was in an earlier request. */
  at?: number;
}

interface Connection {
  sso: SsoSettings;
  server: oauth.AuthorizationServer;
  client: oauth.Client;
  auth: oauth.ClientAuth;
  options: { signal: AbortSignal; [oauth.allowInsecureRequests]: boolean };
}

/** Holds values and no promises, since a Worker's request may not wait for the work of another. */
const discovered = new WeakMap<SsoSettings, { server: oauth.AuthorizationServer; at: number }>();

async function discover(sso: SsoSettings, options: Connection['options']): Promise<oauth.AuthorizationServer> {
  const known = discovered.get(sso);
  if (known && Date.now() - known.at < METADATA_KEPT_MS) return known.server;
  const issuer = new URL(sso.issuer);
  const server = await oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, options));
  discovered.set(sso, { server, at: Date.now() });
  return server;
}

/** Throws only `sign_in_refused` or `provider_unavailable`. */
async function withProvider<Result>(sso: SsoSettings, talk: (to: Connection) => Promise<Result>): Promise<Result> {
  // The settings allow plain http on loopback only.
  const isPlain = new URL(sso.issuer).protocol === 'http:';
  const options = { signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS), [oauth.allowInsecureRequests]: isPlain };
  try {
    const server = await discover(sso, options);
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    const auth = (takesPost ? oauth.ClientSecretPost : oauth.ClientSecretBasic)(sso.clientSecret);
    return await talk({ sso, server, client: { client_id: sso.clientId }, auth, options });
  } catch (error) {
    throw explain(error);
  }
}

/** Okta keeps some claims out of its ID tokens, so the provider is asked as well. Entra's answer would add nothing. */
async function readPerson(
  { sso, server, client, options }: Connection,
  response: Response,
  tokens: oauth.TokenEndpointResponse,
  knownSubject?: string,
): Promise<Person> {
  const idToken = oauth.getValidatedIdTokenClaims(tokens);
  if (idToken) await oauth.validateApplicationLevelSignature(server, response, options);
  const subject = knownSubject ?? idToken?.sub;
  if (!subject || (idToken && idToken.sub !== subject)) {
    throw new ApiFailure('sign_in_refused', 'the ID token is about somebody else');
  }
  const sources: Claims[] = idToken ? [idToken] : [];
  if (server.userinfo_endpoint && !isEntra(server.issuer)) {
    const answer = await oauth.userInfoRequest(server, client, tokens.access_token, options);
    sources.unshift(await oauth.processUserInfoResponse(server, client, subject, answer));
  }
  return personFrom(server.issuer, subject, sources, sso.groupsClaim);
}

export const beginAttempt = (sso: SsoSettings, redirectUri: string): Promise<{ attempt: Attempt; url: string }> =>
  withProvider(sso, async ({ server }) => {
    const [state, nonce] = [oauth.generateRandomState(), oauth.generateRandomNonce()];
    const verifier = oauth.generateRandomCodeVerifier();
    const parameters = {
      ...accessParameters(server, sso.scopes),
      ...{ client_id: sso.clientId, redirect_uri: redirectUri, response_type: 'code', state, nonce },
      ...{ code_challenge: await oauth.calculatePKCECodeChallenge(verifier), code_challenge_method: 'S256' },
    };
    const url = new URL(server.authorization_endpoint ?? '');
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    return { attempt: { state, nonce, verifier, redirectUri }, url: url.href };
  });

/** `answer` is the query with which the provider sent the browser back. */
export const finishAttempt = (sso: SsoSettings, attempt: Attempt, answer: URLSearchParams): Promise<Vouched> =>
  withProvider(sso, async (to) => {
    const { server, client, auth, options } = to;
    const { state, nonce, verifier, redirectUri } = attempt;
    const code = oauth.validateAuthResponse(server, client, answer, state);
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      auth,
      code,
      redirectUri,
      verifier,
      options,
    );
    const tokens = await oauth.processAuthorizationCodeResponse(server, client, response, { expectedNonce: nonce });
    return { person: await readPerson(to, response, tokens), refreshToken: tokens.refresh_token };
  });

/** A rotated refresh token is handed over at once, because the old one is spent even if a later step fails. */
export const askAgain = (
  sso: SsoSettings,
  { subject }: Person,
  refreshToken: string,
  onRotated: (refreshToken: string) => Promise<void>,
): Promise<Person> =>
  withProvider(sso, async (to) => {
    const { server, client, auth, options } = to;
    const response = await oauth.refreshTokenGrantRequest(server, client, auth, refreshToken, options);
    const tokens = await oauth.processRefreshTokenResponse(server, client, response);
    if (tokens.refresh_token && tokens.refresh_token !== refreshToken) await onRotated(tokens.refresh_token);
    return readPerson(to, response, tokens, subject);
  });
