// Tells a provider that refuses someone from one that cannot be asked, and puts either into words.
import * as oauth from 'oauth4webapi';
import { ApiFailure } from '../errors.ts';

const WRONG_CLAIMS: Record<string, string> = {
  iss: 'is from another issuer than HOLDGATE_OIDC_ISSUER',
  aud: 'is for another audience than HOLDGATE_OIDC_CLIENT_ID',
  azp: 'was issued to another client than HOLDGATE_OIDC_CLIENT_ID',
  nonce: 'has the wrong nonce, so it belongs to another sign-in',
  exp: "has expired; if that happens again, check the server's clock",
  nbf: "is not valid yet; check the server's clock",
};

/** These say nothing about the person. */
const PROVIDER_TROUBLE = ['server_error', 'temporarily_unavailable', 'invalid_client', 'unauthorized_client'];
const UNREADABLE: unknown[] = [
  ...[oauth.RESPONSE_IS_NOT_CONFORM, oauth.RESPONSE_IS_NOT_JSON, oauth.PARSE_ERROR, oauth.KEY_SELECTION],
  ...[oauth.MISSING_SERVER_METADATA, oauth.INVALID_SERVER_METADATA, oauth.HTTP_REQUEST_FORBIDDEN],
];

const refused = (message: string): ApiFailure => new ApiFailure('sign_in_refused', message);

const unavailable = (detail: string): ApiFailure =>
  new ApiFailure('provider_unavailable', `the identity provider could not be asked (${detail}); try again shortly`);

function fromOAuthError({ error, error_description }: { error: string; error_description?: string }): string {
  const said = (error_description ? `${error}: ${error_description}` : error).slice(0, 300);
  return error === 'invalid_client' ? `${said}; check HOLDGATE_OIDC_CLIENT_ID and HOLDGATE_OIDC_CLIENT_SECRET` : said;
}

/** The library's own errors hold tokens, so they must not reach the log. */
export function explain(error: unknown): ApiFailure {
  if (error instanceof ApiFailure) return error;
  if (error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError) {
    const isTrouble = PROVIDER_TROUBLE.includes(error.error) || ('status' in error && error.status === 429);
    return isTrouble ? unavailable(fromOAuthError(error)) : refused(`the provider refused (${fromOAuthError(error)})`);
  }
  if (error instanceof oauth.WWWAuthenticateChallengeError) {
    const isAboutPerson = error.cause.some(({ parameters }) => parameters.error === 'invalid_token');
    return isAboutPerson
      ? refused('the provider refused to describe this account')
      : unavailable(fromOAuthError({ error: 'invalid_client' }));
  }
  if (!(error instanceof oauth.OperationProcessingError || error instanceof oauth.UnsupportedOperationError)) {
    return unavailable('it did not answer');
  }
  const { claim, attribute } = Object(error.cause);
  if (attribute === 'issuer') return unavailable('it calls itself another issuer than HOLDGATE_OIDC_ISSUER');
  if (UNREADABLE.includes(error.code)) return unavailable(error.message);
  const wrong = WRONG_CLAIMS[claim];
  return refused(wrong ? `the ID token ${wrong}` : `the provider's answer is not valid (${error.message})`);
}
