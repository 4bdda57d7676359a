import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { MAX_BATCH_BYTES, MAX_BATCH_RECORDS } from '../../schema/api.ts';
import { ROUTES } from '../../worker/routes/index.ts';
import { RUNTIMES } from '../support/servers.ts';
import { failureOf, reject, times, useFleet } from './client.ts';

const BAD_BODIES = [
  undefined,
  '{',
  'null',
  '[]',
  '{}',
  '"text"',
  'a=1',
  '\u0000',
  '['.repeat(30_000) + ']'.repeat(30_000),
];

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime);

  test.each(ROUTES.filter((route) => route.body))('$method $path refuses bad bodies', async (route) => {
    const tokens = { invite: (await api.invite()).token, device: (await api.enrol()).token };
    const call = (body) =>
      api.call(tokens[route.access] ?? api.adminToken, route.method, route.path.replace(/:\w+/, '1'), body);
    const send = async (body) => failureOf(await call(body));
    const bad = BAD_BODIES.filter((body) => body !== '{}' || !v.is(route.body, {}));
    for (const body of bad) expect(await send(body), body?.slice(0, 9)).toBe('400 bad_request');
    if (bad.includes('{}')) expect((await call('{}')).body.error.message).not.toMatch(/Invalid|undefined/);
    const oversized = ' '.repeat((route.maxBodyBytes ?? 64_000) + 1);
    expect(await send(oversized)).toBe('413 too_large');
    expect(await send(new Blob([oversized]).stream())).toBe('413 too_large');
  });

  test('a field that is left out is called missing', async () => {
    expect((await api.admin('POST', '/tokens', { name: 'x' })).body.error.message).toBe('role is missing');
  });

  test('a body far past the limit gets its 413, and the next request works', async () => {
    const device = await api.enrol();
    const huge = ' '.repeat(3 * MAX_BATCH_BYTES);
    for (const body of [huge, ...Array.from({ length: 10 }, () => new Blob([huge]).stream())]) {
      expect(failureOf(await device.call('POST', '/device/records', body))).toBe('413 too_large');
      expect(await device.push([reject()])).toMatchObject({ stored: 1 });
    }
  });

  test('a large body with a bad token gets its 401, and the next request works', async () => {
    const body = ' '.repeat(MAX_BATCH_BYTES);
    for (let round = 0; round < 5; round++) {
      expect(failureOf(await api.call('wrong', 'POST', '/device/records', body))).toBe('401 unauthorized');
    }
  });

  test('a batch is taken up to its limits, however it is sent', async () => {
    const device = await api.enrol();
    const send = (body) => device.call('POST', '/device/records', body);
    const batch = () => JSON.stringify({ records: [reject()] });
    for (const body of [batch().padEnd(MAX_BATCH_BYTES), new Blob([batch()]).stream(), `\ufeff${batch()}\r\n`]) {
      expect((await send(body)).body).toMatchObject({ stored: 1 });
    }
    expect(failureOf(await send({ records: times(MAX_BATCH_RECORDS + 1, () => reject()) }))).toBe('400 bad_request');
  });

  test.each([{ uses: 0 }, { uses: 1.5 }, { uses: '1' }, { expires_in_seconds: 1e15 }, { team: 'a b' }])(
    'an invite with %j names the field',
    async (fields) => {
      expect((await api.invite(fields)).error.message).toMatch(`${Object.keys(fields)[0]}: `);
    },
  );

  test.each([
    ['/records?limit=0', 'limit: '],
    ['/records?limit=501', 'from 1 to 500'],
    ['/records?limit=1.5', 'limit: '],
    ['/records?cursor=%00', 'cursor: '],
    ['/records?since=yesterday', 'since: Expected a date'],
    ['/records?since=2026-02-31', 'real date'],
    ['/records?since=2026-13-01', 'real date'],
    ['/records?until=2026-01-31T25:00Z', 'real time'],
    ['/records?until=2026-01-31T09:30:00', 'with its zone'],
    ['/records?rul=x', 'rul: Unknown parameter'],
    ['/records?kind=note&kind=reject', 'kind: Expected one value'],
    ['/records?team=%E0%A4%A', 'team: '],
    ['/devices?state=gone', 'state: '],
    ['/devices?cursor=1', 'cursor: '],
    ['/releases?cursor=x', 'cursor: '],
    ['/releases/1e99', 'serial: '],
    ['/releases/%E0%A4%A', 'serial: '],
    ['/stats?interval=week', 'interval: '],
    ['/stats?since=2026-02-01&until=2026-01-01', 'since is after until'],
    ['/records?since=2026-02-01&until=2026-01-01', 'since is after until'],
  ])('%s names the cause', async (path, cause) => {
    const answer = await api.admin('GET', path);
    expect([failureOf(answer), answer.body.error?.message]).toEqual([
      '400 bad_request',
      expect.stringContaining(cause),
    ]);
  });

  test('wrong paths and methods get errors of the usual shape', async () => {
    expect(failureOf(await api.admin('GET', '/nothing'))).toBe('404 not_found');
    const answer = await api.admin('PUT', '/fleet');
    expect([failureOf(answer), answer.headers.get('allow')]).toEqual(['405 method_not_allowed', 'POST, GET']);
    expect((await api.admin('GET', '/fleet/')).status).toBe(200);
  });
});
