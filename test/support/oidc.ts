// A real OpenID provider on loopback, whose people the test adds, changes and removes.
import { createSign, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { HAND_OFF_PATH } from '../../schema/sign-in.ts';
import { createVisitor } from './visitor.ts';

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const CLIENT = { client_id: 'holdgate', client_secret: 'client-secret-for-loopback-tests' };
const LOGIN_PAGE =
  '<!doctype html><form method="post"><input name="login" aria-label="Login"><button>Go</button></form>';

/** Signs the token again with other claims, as a provider that is wrong, or is another one, would. */
function alter(idToken: string, { forged, ...changes }) {
  const [header, payload, signature] = idToken.split('.');
  const claims = { ...JSON.parse(Buffer.from(payload, 'base64url').toString()), ...changes };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString('base64url')}`;
  return `${signed}.${forged ? signature : createSign('sha256').update(signed).sign(privateKey, 'base64url')}`;
}

/** It takes any redirect address on loopback, so that it can start before the server that needs its address. */
export async function startProvider(host = '127.0.0.1') {
  const listener = createServer();
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://${host}:${listener.address().port}`;
  const people = new Map<string, object>();
  /** `idToken` changes the claims of ID tokens, and requests whose path starts with `down` answer 503. */
  const faults: { idToken?: object; down?: string; noRefreshToken?: boolean } = {};
  const seen = { refreshes: 0, tokens: [] as string[] };

  const provider = new Provider(issuer, {
    clients: [
      { ...CLIENT, redirect_uris: ['http://127.0.0.1/'], grant_types: ['authorization_code', 'refresh_token'] },
    ],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['cookie-key-for-loopback-tests'] },
    claims: { email: ['email', 'email_verified', 'xms_edov'], profile: ['name'], groups: ['groups'] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    issueRefreshToken: (_context, _client, code) => code.scopes.has('offline_access') && !faults.noRefreshToken,
    findAccount: (_context, sub) => people.get(sub) && { accountId: sub, claims: () => ({ sub, ...people.get(sub) }) },
    ttl: { AccessToken: 600, Grant: 86_400, IdToken: 600, Interaction: 600, RefreshToken: 86_400, Session: 600 },
  });
  provider.Client.prototype.redirectUriAllowed = (uri) =>
    /^https?:\/\/127\.0\.0\.1(:\d+)?\/sign-in\/callback$/.test(uri);
  provider.use(async (context, next) => {
    await next();
    if (context.path !== '/token') return;
    if (context.oidc.params?.grant_type === 'refresh_token') seen.refreshes++;
    const { access_token, refresh_token, id_token } = context.body;
    seen.tokens.push(...[access_token, refresh_token, id_token].filter(Boolean));
    if (id_token && faults.idToken) context.body.id_token = alter(id_token, faults.idToken);
  });

  async function interact(request, response) {
    const { params, session } = await provider.interactionDetails(request, response);
    const accountId = session?.accountId ?? new URLSearchParams(await text(request)).get('login');
    if (!accountId) return response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
    if (!people.has(accountId)) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const serve = provider.callback();
  listener.on('request', (request, response) => {
    if (faults.down && request.url.startsWith(faults.down)) return response.writeHead(503).end();
    return request.url.startsWith('/interaction/') ? interact(request, response) : serve(request, response);
  });

  /** Signs in at the provider, from the address that the server sent a browser to. Gives the path to come back to. */
  async function authorize(address: string, login: string): Promise<string> {
    const visitor = createVisitor(issuer);
    let next = new URL(address);
    while (next.origin === issuer) {
      const path = next.pathname + next.search;
      const answer = await (path.startsWith('/interaction/') ? visitor.post(path, { login }) : visitor.get(path));
      if (!answer.location) throw new Error(`The provider answered ${answer.status}: ${answer.text}`);
      next = new URL(answer.location, issuer);
    }
    return next.pathname + next.search;
  }

  /** Takes a new browser from a path of the server through the provider, and gives it with the server's last answer. */
  async function visit({ url, transport }, login: string, path = '/sign-in/provider') {
    const visitor = createVisitor(url, transport);
    const started = await visitor.get(path);
    return {
      visitor,
      answer: started.location ? await visitor.get(await authorize(started.location, login)) : started,
    };
  }

  /** Does what a person does with the link that a command printed. Gives the last page. */
  async function confirm(server, login: string, code: string, fields = {}) {
    const { visitor, answer } = await visit(server, login, `${HAND_OFF_PATH}?code=${code}`);
    const [offer] = answer.all(/name="offer" value="([^"]*)"/g);
    return offer ? visitor.post(HAND_OFF_PATH, { code, offer, ...fields }) : answer;
  }

  return {
    ...{ issuer, people, faults, seen, authorize, visit, confirm },
    /** The server's settings. The groups `admins`, `approvers` and `viewers` have those roles. */
    variables: {
      HOLDGATE_OIDC_ISSUER: issuer,
      HOLDGATE_OIDC_CLIENT_ID: CLIENT.client_id,
      HOLDGATE_OIDC_CLIENT_SECRET: CLIENT.client_secret,
      HOLDGATE_OIDC_ADMINS: 'group:admins',
      HOLDGATE_OIDC_APPROVERS: 'group:approvers',
      HOLDGATE_OIDC_VIEWERS: 'group:viewers',
    },
    /** Adds or replaces LOGIN@example.com, and gives the login. */
    add(login: string, groups: string[] = [], claims = {}) {
      people.set(login, { email: `${login}@example.com`, email_verified: true, groups, ...claims });
      return login;
    },
    /** All of `fleet login` for a client of test/worker/client.ts. Gives the token and the id of its sign-in. */
    async logIn(api, login: string) {
      const { code, secret } = (await api.call('', 'POST', '/logins', { hostname: 'laptop' })).body;
      await confirm(api, login, code);
      const { body } = await api.call('', 'POST', '/logins/collect', { secret });
      if (!body.login) throw new Error(`No login: ${JSON.stringify(body)}`);
      return { ...body.login, id: (await api.call(body.login.token, 'GET', '/whoami')).body.sign_in.id };
    },
    stop: () => void listener.close().closeAllConnections(),
  };
}
