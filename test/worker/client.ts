import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { API_PREFIX, ApiError } from '../../schema/api.ts';
import { randomHex } from '../../schema/bytes.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { ROUTES } from '../../worker/routes/index.ts';
import { releaseOf } from '../schema/release-fixture.ts';
import { startServer } from '../support/servers.ts';

export const keys = await generateKeyPair();

const makeDir = () => mkdtempSync(join(tmpdir(), 'holdgate server '));

export function scratchDir() {
  const dir = makeDir();
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

/** Holds every answer that a test gets to the schema that the route table promises. */
function checkAnswer(method, path, { status, body }) {
  if (status >= 400) v.parse(ApiError, body);
  else if (body !== undefined) {
    const isCalled = (route) =>
      route.method === method && RegExp(`^${route.path.replace(/:\w+/, '[^/]+')}/?(\\?|$)`).test(path);
    v.parse(ROUTES.find(isCalled).response, body);
  }
}

export function clientFor({ url, adminToken }, transport = fetch) {
  /** A string body is sent as it is. */
  async function call(token, method, path, body?, headers = {}) {
    const response = await transport(url + API_PREFIX + path, {
      method,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: typeof body === 'string' || body instanceof ReadableStream ? body : JSON.stringify(body),
      duplex: 'half',
    });
    const text = await response.text();
    const isJson = /^application\/json\b/.test(response.headers.get('content-type'));
    const answer = {
      status: response.status,
      headers: response.headers,
      text,
      body: isJson ? JSON.parse(text) : undefined,
    };
    checkAnswer(method, path, answer);
    return answer;
  }

  const admin = (...request) => call(adminToken, ...request);

  async function get(path) {
    const { status, body } = await admin('GET', path);
    expect(status, body.error?.message).toBe(200);
    return body;
  }

  const invite = async (fields = {}) =>
    (await admin('POST', '/invites', { uses: 1, expires_in_seconds: 600, ...fields })).body;
  const enrolWith = (token, fields = {}) =>
    call(token, 'POST', '/enrol', { hostname: 'laptop', user: 'dev', ...fields });

  async function enrol(team?, fields?) {
    const { device: id, token } = (await enrolWith((await invite({ team })).token, fields)).body;
    return {
      id,
      token,
      call: (...request) => call(token, ...request),
      push: async (records) => (await call(token, 'POST', '/device/records', { records })).body,
      poll: (etag?) => call(token, 'GET', '/device/release', undefined, etag ? { 'if-none-match': etag } : {}),
    };
  }

  async function nextRelease(fields?) {
    const { id, serial } = await get('/fleet');
    return releaseOf(id, serial + 1, fields);
  }

  async function everyPage(path) {
    const pages = [await get(path)];
    while (pages.at(-1).next) pages.push(await get(`${path}&cursor=${encodeURIComponent(pages.at(-1).next)}`));
    return pages.map((page) => page.items);
  }

  const init = () => admin('POST', '/fleet', { public_key: keys.public_key });
  const publish = async (release) => admin('POST', '/releases', await sign('release', release, keys));
  return { url, adminToken, call, admin, get, init, invite, enrolWith, enrol, nextRelease, publish, everyPage };
}

/** One server with a fleet, for all the tests of the enclosing block. With `sso`, it has a `provider`. */
export function useFleet(runtime, { sso = false } = {}) {
  const api = {} as ReturnType<typeof clientFor>;
  let dir: string;
  let stop: () => Promise<void>;
  beforeAll(async () => {
    dir = makeDir();
    api.provider = sso ? await (await import('../support/oidc.ts')).startProvider() : undefined;
    const server = await startServer(runtime, { dir, variables: api.provider?.variables });
    stop = server.stop;
    await Object.assign(api, clientFor(server)).init();
  });
  afterAll(async () => {
    await stop?.();
    api.provider?.stop();
    rmSync(dir, { recursive: true });
  });
  return api;
}

/** An empty server for one test. */
export async function freshServer(runtime, options = {}) {
  const server = await startServer(runtime, { dir: scratchDir(), ...options });
  onTestFinished(server.stop);
  return { ...server, ...clientFor(server) };
}

export const failureOf = ({ status, body }) => `${status} ${body?.error?.code}`;

export const record = (kind, fields = {}) => ({
  id: randomHex(16),
  format: 1,
  kind,
  ts: '2025-03-01T10:00:00.000Z',
  ...fields,
});

export const reject = (fields = {}) =>
  record('reject', {
    event: 'PreToolUse',
    op: 'rules',
    rule: 'frozen-migrations',
    action: 'deny',
    reason: 'Applied migrations never change.',
    evidence: 'migrations/0001.sql',
    ...fields,
  });

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

export const health = {
  version: '0.1.0',
  level: 1,
  platform: 'linux',
  release: { serial: 1, variant: 'stable' },
  refusal: null,
  agents: [{ name: 'claude-code', wired: true, last_event_at: null }],
  outbox: { pending: 0, lost: 0 },
};
