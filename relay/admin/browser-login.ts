import { hostname } from 'node:os';
import { Collected, HandOff } from '../../schema/sign-in.ts';
import { messageOf, UserError } from '../base/errors.ts';
import { ApiFailure, callApi, type Endpoint } from '../sync/api-client.ts';
import { awaitHandOff } from '../sync/hand-off.ts';

/** A server of 0.1.0 has no such route, and a later one may have no provider. */
function explainMissing(error: unknown): never {
  if (!(error instanceof ApiFailure && ['not_found', 'no_sso'].includes(error.code ?? ''))) throw error;
  throw new UserError(
    "Set HOLDGATE_ADMIN_TOKEN to an API token, or the server's secret of the same name. That server has no single sign-on.",
  );
}

/** Gets a short-lived token from the server, once a person has signed in and confirmed where `show` sends them. */
export async function tokenByBrowser(url: string, show: (handOff: HandOff) => void): Promise<string> {
  const post = (path: string, body: object) => callApi({ url, token: '' }, 'POST', path, { body });
  const handOff = (await post('/logins', { hostname: hostname() }).catch(explainMissing)).parse(HandOff);
  show(handOff);
  const collect = async () => (await post('/logins/collect', { secret: handOff.secret })).parse(Collected).login;
  return (await awaitHandOff(collect)).token;
}

/** A sign-in that the server has forgotten is over already. */
export async function endSignIn({ url, token }: Endpoint): Promise<void> {
  await callApi({ url, token: '' }, 'POST', '/logins/end', { body: { token } }).catch((error: unknown) => {
    if (error instanceof ApiFailure && error.code === 'unauthorized') return;
    throw new UserError(
      `The token is gone from this machine, but its sign-in was not ended: ${messageOf(error)}\n` +
        'It expires by itself, or an admin can run `holdgate fleet sign-ins end ADDRESS`.',
    );
  });
}
