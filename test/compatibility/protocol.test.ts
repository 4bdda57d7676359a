// Relays and servers of different ages work together: the past from recordings, and the future made up by a proxy.
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { API_PREFIX } from '../../schema/api.ts';
import { decodeInviteCode, encodeInviteCode } from '../../schema/invite-code.ts';
import { app } from '../../worker/app.ts';
import { fleet } from '../../worker/store/tables.ts';
import { skewedClock } from '../faults/chaos.ts';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { freshServer } from '../worker/client.ts';
import { DATABASES } from '../worker/clocked.ts';
import { journey, MAIL } from './journey.ts';
import { send, serveWith } from './proxy.ts';
import { readSets } from './sets.ts';

const isObject = (value) => typeof value === 'object' && value !== null;
const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, one]) => [key, map(one)]));

/** With each leaf replaced by its type. */
const shapeOf = (value) => (isObject(value) ? mapValues(value, shapeOf) : typeof value);

/** Without times, and without sentences, which are for people. */
const comparable = (message) =>
  JSON.parse(
    JSON.stringify(message, (key, value) => {
      if (key === 'waiting_for') return undefined;
      return typeof value === 'string' && /^\d{4}-\d\d-\d\dT/.test(value) ? 'TIME' : value;
    }),
  );

async function useServer(answerTo) {
  const server = await serveWith(answerTo);
  onTestFinished(server.close);
  return server.url;
}

/** The device is where the journey ends: on the candidate, with its mail and its exception. */
async function expectCaughtUp(device) {
  const { fleet, lifted, outbox } = await device.status();
  expect(fleet).toMatchObject({ release: { serial: 2, variant: 'candidate' }, refusal: null });
  expect({ lifted, outbox }).toMatchObject({ lifted: [{ rule: 'no-deploy' }], outbox: { pending: 0, lost: 0 } });
  // Past the launcher, which keeps a skewed clock's settings from Node.
  const argv = [process.execPath, join(DIST, 'holdgate.js'), 'hook'];
  expect((await device.shell('ls', { argv })).stdout).toContain(MAIL);
}

describe.for(readSets())('version $version', ({ json, adminToken, invite, at }) => {
  const exchanges = json('exchanges.json');

  test('as a relay and an admin, gets from this server all that it got from its own', async () => {
    const db = await DATABASES.sqlite();
    const variables = { HOLDGATE_ADMIN_TOKEN: adminToken };
    // Ids, tokens and ETags that this server made up otherwise.
    const renamed = new Map();
    const translate = (message) =>
      JSON.parse([...renamed].reduce((text, [old, now]) => text.replaceAll(old, now), JSON.stringify(message)));

    for (const { at, request, answer } of exchanges) {
      const services = { db, variables, clock: () => at, databaseBytes: async () => 0 };
      const got = await send('http://127.0.0.1', translate(request), (url, init) => app.request(url, init, services));
      if (request.method === 'POST' && request.path === `${API_PREFIX}/fleet`) {
        // Releases are signed for the old id.
        got.body.id = answer.body.id;
        await db.update(fleet).set({ id: answer.body.id });
      } else if (answer.status === 201) {
        for (const key of ['id', 'token', 'device']) {
          if (typeof answer.body[key] === 'string') renamed.set(answer.body[key], got.body[key]);
        }
      }
      if (answer.headers.etag) renamed.set(answer.headers.etag.slice(1, -1), got.headers.etag.slice(1, -1));
      expect(comparable(got), `${request.method} ${request.path}`).toMatchObject(comparable(translate(answer)));
    }
  });

  test('as a server, is understood by this relay, and is sent all that its own sent', async () => {
    const routeOf = ({ method, path }) => `${method} ${path.slice(API_PREFIX.length)}`;
    const recorded = Map.groupBy(exchanges, ({ request }) => routeOf(request));
    const sent = new Map();
    const url = await useServer((request) => {
      const route = routeOf(request);
      const turns = recorded.get(route);
      if (!turns) return { status: 404, body: { error: { code: 'not_found', message: 'there is no such route' } } };
      const { request: own, answer } = turns.length > 1 ? turns.shift() : turns[0];
      sent.set(route, { own: own.body, now: request.body });
      const count = request.body?.records?.length;
      return count ? { ...answer, body: { ...answer.body, stored: count } } : answer;
    });
    const oldRecords = exchanges.flatMap(({ request }) => request.body?.records ?? []);

    const device = useMachine();
    const clock = skewedClock(device.root);
    Object.assign(device.env, clock.env, { HOLDGATE_NO_RELAY: '1' });
    clock.set(at - Date.now());
    await device.must(['join', encodeInviteCode({ ...decodeInviteCode(invite), url }), '--install', '--owner', 'dev']);
    await device.shell('touch a');
    await device.must(['sync']);
    await expectCaughtUp(device);

    const { records } = sent.get('POST /device/records').now;
    expect(records.map(({ kind }) => kind).sort()).toEqual(['counts', 'exception', 'reject']);
    for (const record of records) {
      expect(shapeOf(record)).toMatchObject(shapeOf(oldRecords.find(({ kind }) => kind === record.kind)));
    }
    for (const [route, { own, now }] of sent) {
      if (own && !own.records) expect(Object.keys(now), route).toEqual(expect.arrayContaining(Object.keys(own)));
    }
  });
});

describe('a later version', () => {
  function withNewFields(value) {
    if (!isObject(value)) return value;
    if (Array.isArray(value)) return value.map(withNewFields);
    return { ...mapValues(value, withNewFields), added_later: { nested: [1, 'two'] } };
  }

  test('can add fields to every message in both directions, and kinds of record', async () => {
    const server = await freshServer('node');
    const url = await useServer(async (request) => {
      const body = withNewFields(request.body);
      for (const record of body?.records ?? []) if (record.kind === 'note') record.kind = 'later_kind';
      const answer = await send(server.url, { ...request, body });
      return { ...answer, body: withNewFields(answer.body) };
    });
    const [admin, device] = [useMachine(), useMachine()];
    admin.env.HOLDGATE_ADMIN_TOKEN = server.adminToken;
    await journey(url, admin, device);
    await expectCaughtUp(device);

    const kept = { kind: 'later_kind', text: 'The queue retries twice.', added_later: { nested: [1, 'two'] } };
    expect((await server.get('/records?kind=later_kind')).items).toMatchObject([kept]);
    expect((await server.get('/backtests')).items[0].devices.answered).toBe(1);
    expect(await admin.must(['fleet', 'records'])).toContain('later_kind');
  });

  test('still gets releases and delivers records when the server lacks every other route', async () => {
    const server = await freshServer('node');
    const isLacking = ({ path }) => /\/device\/(?!release$|records$)/.test(path);
    const url = await useServer((request) =>
      send(server.url, isLacking(request) ? { ...request, path: `${API_PREFIX}/added-later` } : request),
    );
    const [admin, device] = [useMachine(), useMachine()];
    admin.env.HOLDGATE_ADMIN_TOKEN = server.adminToken;
    device.env.HOLDGATE_NO_RELAY = '1';
    await admin.must(['fleet', 'init', url]);
    const policy = admin.write('holdgate.yaml', canaryPolicy());
    await admin.must(['policy', 'publish', policy]);
    await admin.must(['policy', 'backtest', '--fleet', policy]);

    await device.holdgate(['join', (await admin.must(['fleet', 'invite'])).trim(), '--install']);
    expect((await device.shell('touch a')).verdict).toBe('deny');
    expect((await device.holdgate(['sync'])).stderr).toMatch(/404: there is no such route.*have it upgraded/);
    expect((await server.get('/records?kind=reject')).items).toHaveLength(1);
  });
});
