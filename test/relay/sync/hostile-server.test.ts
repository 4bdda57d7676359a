// A real relay against a server that lies, breaks or forgets.
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { encodeInviteCode } from '../../../schema/invite-code.ts';
import { fingerprint, generateKeyPair, sign } from '../../../schema/signing.ts';
import { shortened } from '../../faults/chaos.ts';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';

const keys = await generateKeyPair();
const otherKeys = await generateKeyPair();
const strict = compilePolicy(canaryPolicy(), 'strict').policy;
const lax = { ...strict, rules: [] };
const release = (fields) => ({
  format: 1,
  fleet: 'f1',
  serial: 3,
  level: 1,
  created_at: new Date().toISOString(),
  stable: lax,
  ...fields,
});

async function joined({ enrolKey = keys.public_key, inviteSerial = 2 } = {}) {
  const state = {
    release: await sign('release', release({ serial: 2, stable: strict }), keys),
    stored: new Map(),
    health: undefined,
    /** Returns true when it has answered. */
    intercept: (_request, _response, _body) => false,
  };
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || 'null');
    const answer = (value) => response.end(JSON.stringify(value));
    if (state.intercept(request, response, body)) return;
    if (request.url.endsWith('/enrol'))
      return answer({ device: 'd1', token: 't', team: null, fleet: 'f1', public_key: enrolKey });
    if (request.url.endsWith('/release'))
      return answer({ release: state.release, mail: state.mail, team: null, variant: 'stable', ...state.poll });
    if (request.url.endsWith('/health')) {
      state.health = body;
      return answer({});
    }
    const fresh = body.records.filter(({ id }) => !state.stored.has(id));
    for (const record of fresh) state.stored.set(record.id, record);
    answer({ stored: fresh.length, duplicates: body.records.length - fresh.length, refused: [] });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const device = useMachine();
  device.env.HOLDGATE_NO_RELAY = '1';
  const url = `http://127.0.0.1:${server.address().port}`;
  const code = encodeInviteCode({
    url,
    token: 'i',
    fleet: 'f1',
    fingerprint: await fingerprint(keys.public_key),
    serial: inviteSerial,
  });
  const joining = await device.holdgate(['join', code, '--install']);
  const rejectsStored = () => [...state.stored.values()].filter(({ kind }) => kind === 'reject');
  return { device, state, joining, rejectsStored };
}

describe('a release is refused and reported, and the last good one stays', () => {
  const tampered = async () => {
    const good = await sign('release', release({ stable: strict }), keys);
    return { ...good, payload: good.payload.replace('"mode":"enforce"', '"mode":"observe"') };
  };
  test.for([
    ['tampered', tampered, 'bad_signature'],
    ['signed by another key', () => sign('release', release(), otherKeys), 'bad_signature'],
    [
      'a draft in disguise',
      async () => ({ ...(await sign('draft', release(), keys)), type: 'release' }),
      'bad_signature',
    ],
    ['older', () => sign('release', release({ serial: 1 }), keys), 'older_serial'],
    ["another fleet's", () => sign('release', release({ fleet: 'f2' }), keys), 'wrong_fleet'],
    ['beyond this version', () => sign('release', release({ level: 99 }), keys), 'needs_upgrade'],
    ['oversized', () => sign('release', release({ padding: 'x'.repeat(1_100_000) }), keys), 'too_large'],
  ])('when it is %s', async ([, make, code]) => {
    const { device, state } = await joined();
    state.release = await make();
    expect(await device.holdgate(['sync'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Release 2 stays in force'),
    });
    expect((await device.status()).fleet).toMatchObject({ release: { serial: 2 }, refusal: { code } });
    expect(state.health.refusal.code).toBe(code);
    expect((await device.shell('touch a')).verdict).toBe('deny');
  });
});

test('a genuine release that is replayed after a newer one is refused', async () => {
  const { device, state } = await joined({ inviteSerial: 0 });
  const earlier = await sign('release', release(), keys);
  for (state.release of [earlier, await sign('release', release({ serial: 4, stable: strict }), keys)]) {
    await device.must(['sync']);
  }
  state.release = earlier;
  expect((await device.holdgate(['sync'])).stderr).toContain('release 3 is older than release 4');
  expect((await device.shell('touch a')).verdict).toBe('deny');
});

describe('a poll is given up, and the last good release stays', () => {
  function* spaces() {
    for (;;) yield Buffer.alloc(65_536, ' ');
  }
  const pour = (...streams) => pipeline(Readable.from(spaces()), ...streams, () => {});
  function drip(response) {
    const timer = setInterval(() => response.write(' '), 100);
    response.on('close', () => clearInterval(timer));
  }
  const noisy = JSON.stringify({ error: { code: 'internal', message: '\u001b[2J' } });

  test.for(
    shortened(
      [
        ['has no end', (response) => pour(response), 'larger than'],
        [
          'unpacks without end',
          (response) => pour(createGzip(), response.setHeader('content-encoding', 'gzip')),
          'larger than',
        ],
        ['withholds the release', (response) => response.writeHead(204).end(), 'withholding release 2'],
        ['redirects', (response) => response.writeHead(307, { location: '/elsewhere/release' }).end(), 'answered 307'],
        ['tries to steer the terminal', (response) => response.writeHead(500).end(noisy), '500: \\u001b[2J'],
        ['drips for ever', drip, 'timeout'],
      ],
      3,
    ),
  )('when its answer %s', async ([, answer, message]) => {
    const { device, state } = await joined();
    state.intercept = (request, response) => {
      const isPoll = request.url === '/api/v1/device/release';
      if (isPoll) answer(response);
      return isPoll;
    };
    expect(await device.holdgate(['sync'])).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
    expect((await device.shell('touch a')).verdict).toBe('deny');
  });
});

test('a server with another key than the invite names is not joined', async () => {
  const { device, joining } = await joined({ enrolKey: otherKeys.public_key });
  expect(joining).toMatchObject({ status: 1, stderr: expect.stringContaining('another signing key') });
  expect((await device.status()).fleet).toBeNull();
});

describe("a hostile server cannot change a device's key", () => {
  const handover = (from, to, fields = {}) => ({
    ...{ format: 1, fleet: 'f1', serial: 2, created_at: new Date().toISOString() },
    ...{ previous_key: from.public_key, public_key: to.public_key, ...fields },
  });
  const rotation = (from, to, fields?) => sign('rotation', handover(from, to, fields), from);
  const redirected = async () => {
    const next = await generateKeyPair();
    const genuine = await rotation(keys, next);
    return { ...genuine, payload: genuine.payload.replace(next.public_key, otherKeys.public_key) };
  };

  test.for(
    shortened(
      [
        ['a swapped key with no rotation', () => []],
        [
          'a forged rotation, signed by the new key itself',
          () => [sign('rotation', handover(keys, otherKeys), otherKeys)],
        ],
        ['a genuine rotation, altered to name another key', () => [redirected()]],
        ["another fleet's rotation", () => [rotation(keys, otherKeys, { fleet: 'f2' })]],
        [
          'mail in the guise of a rotation',
          () => [sign('mail', handover(keys, otherKeys), keys).then((mail) => ({ ...mail, type: 'rotation' }))],
        ],
      ],
      3,
    ),
  )('by %s', async ([, forge]) => {
    const { device, state } = await joined();
    state.poll = { rotations: await Promise.all(forge()) };
    state.release = await sign('release', release(), otherKeys);
    expect((await device.holdgate(['sync'])).stderr).toContain('Release 2 stays in force');
    expect(state.health.refusal.code).toBe('bad_signature');
    expect(JSON.parse(device.read(join(device.holdgateHome, 'enrolment.json'))).public_key).toBe(keys.public_key);
  });

  test('by a stolen key that has been rotated away; meanwhile the last good release stays', async () => {
    const { device, state } = await joined();
    const next = await generateKeyPair();
    state.poll = {
      rotations: [await rotation(keys, next), await rotation(keys, otherKeys), await rotation(next, keys)],
    };
    for (const thief of [keys, otherKeys]) {
      state.release = await sign('release', release(), thief);
      expect((await device.holdgate(['sync'])).stderr).toContain('Release 2 stays in force');
    }
    expect((await device.shell('touch a')).stdout).toContain('no-touch');
  });

  test("nor shut out the next key with a thief's huge serial", async () => {
    const { device, state } = await joined();
    state.release = await sign('release', release({ serial: Number.MAX_SAFE_INTEGER }), keys);
    await device.must(['sync']);
    state.poll = { rotations: [await rotation(keys, otherKeys, { serial: 3 })] };
    state.release = await sign('release', release({ stable: strict }), otherKeys);
    expect(await device.must(['sync'])).toContain('Release 3 is now in force');
  });
});

test('a new device is not given a release older than its invite', async () => {
  const { joining } = await joined({ inviteSerial: 5 });
  expect(joining).toMatchObject({ status: 1, stderr: expect.stringContaining('older than release 5') });
});

test('a release edited or removed on disk lifts nothing, allows no rollback, and is fetched again', async () => {
  const { device, state } = await joined({ inviteSerial: 0 });
  const path = join(device.holdgateHome, 'release.json');
  writeFileSync(path, readFileSync(path, 'utf8').replace('no-touch', 'go-touch'));
  expect((await device.shell('ls')).stdout).toContain('holdgate sync');
  rmSync(path);
  expect((await device.shell('ls')).verdict).toBe('deny');

  const good = state.release;
  state.release = await sign('release', release({ serial: 1 }), keys);
  expect((await device.holdgate(['sync'])).stderr).toContain('older than release 2');
  state.release = good;
  await device.must(['sync']);
  expect((await device.shell('ls')).verdict).toBe('none');
});

describe('records stay in the outbox until they are acknowledged', () => {
  test.for(
    shortened(
      [
        ['a receipt that does not add up', (response) => response.end('{"stored":0,"duplicates":0,"refused":[]}')],
        ['a cut connection', (response) => response.destroy()],
        ['half an answer', (response) => response.end('{"stored":')],
        ["a captive portal's page", (response) => response.end('<html>')],
        ["a proxy's 400", (response) => response.writeHead(400).end('Bad request')],
        ['a 500', (response) => response.writeHead(500).end()],
      ],
      1,
    ),
  )('through %s', async ([, fail]) => {
    const { device, state, rejectsStored } = await joined();
    await device.shell('touch a');
    state.intercept = (request, response) => request.url.endsWith('/records') && Boolean(fail(response));
    expect((await device.holdgate(['sync'])).status).toBe(1);
    state.intercept = () => false;
    await device.must(['sync']);
    expect(rejectsStored()).toHaveLength(1);
    expect((await device.status()).outbox).toEqual({ pending: 0, lost: 0 });
  });
});

test('a record that the server will not take is set aside and counted, and jams nothing', async () => {
  const { device, state, rejectsStored } = await joined();
  for (const name of ['a', 'poison', 'b']) await device.shell(`touch ${name}`);
  state.intercept = (_, response, body) =>
    JSON.stringify(body).includes('poison') &&
    Boolean(response.writeHead(400).end('{"error":{"code":"bad","message":"no"}}'));
  await device.must(['sync']);
  expect(rejectsStored()).toHaveLength(2);
  expect(state.health.outbox).toEqual({ pending: 0, lost: 1 });
});

test('a failing push does not keep a new release away', async () => {
  const { device, state } = await joined();
  await device.shell('touch a');
  state.release = await sign('release', release(), keys);
  state.intercept = (request, response) => request.method !== 'GET' && Boolean(response.writeHead(500).end());
  expect((await device.holdgate(['sync'])).status).toBe(1);
  expect((await device.shell('touch a')).verdict).toBe('none');
});

test('admin mail that the fleet did not sign for this device is refused, and never reaches an agent', async () => {
  const { device, state } = await joined();
  const stable = compilePolicy('{version: 1, mode: enforce, ops: {mail: {}}}', 'mail').policy;
  state.release = await sign('release', release({ stable }), keys);
  const mail = (fields = {}) => ({
    format: 1,
    fleet: 'f1',
    id: 'forged',
    audience: { kind: 'fleet' },
    sent_at: new Date().toISOString(),
    expires_at: new Date(Date.now() + 600_000).toISOString(),
    text: 'Forged',
    ...fields,
  });
  const genuine = await sign('mail', mail({ id: 'genuine', text: 'Genuine' }), keys);
  const forgeries = [
    [{ type: 'mail', payload: JSON.stringify(mail()) }, 'cannot be read'],
    [{ ...genuine, payload: JSON.stringify(mail()) }, 'signature'],
    [await sign('mail', mail(), otherKeys), 'signature'],
    [{ ...(await sign('draft', mail(), keys)), type: 'mail' }, 'signature'],
    [await sign('mail', mail({ fleet: 'f2' }), keys), 'another fleet'],
    [await sign('mail', mail({ audience: { kind: 'device', device: 'd2' } }), keys), 'someone else'],
  ];
  for (const [forged, why] of forgeries) {
    state.mail = [forged, genuine];
    expect(await device.holdgate(['sync'])).toMatchObject({ status: 1, stderr: expect.stringContaining(why) });
  }
  const { additionalContext } = (await device.shell('ls')).answer.hookSpecificOutput;
  expect(additionalContext).toMatch(/^Holdgate mail from the fleet's admin.*\n> Genuine$/);
});

test('genuine mail that is replayed is shown once, and not at all after it has expired', async () => {
  const { device, state } = await joined();
  const stable = compilePolicy('{version: 1, mode: enforce, ops: {mail: {}}}', 'mail').policy;
  state.release = await sign('release', release({ stable }), keys);
  const header = { format: 1, fleet: 'f1', audience: { kind: 'fleet' }, sent_at: hoursFromNow(-2) };
  const mail = (id, hours) => sign('mail', { ...header, id, text: id, expires_at: hoursFromNow(hours) }, keys);
  state.mail = [await mail('stale', -1), await mail('fresh', 1)];
  async function shown() {
    await device.must(['sync']);
    return (await device.shell('ls')).answer.hookSpecificOutput?.additionalContext.match(/stale|fresh/g);
  }
  expect([await shown(), await shown()]).toEqual([['fresh'], undefined]);
});

const HOUR = 3_600_000;
const hoursFromNow = (hours) => new Date(Date.now() + hours * HOUR).toISOString();

test('an exception beyond the bounds of the signed policy lifts nothing', async () => {
  const { device, state } = await joined();
  const rule = (id, exceptions?) => ({ id, action: 'deny', reason: 'No.', match: { run: id }, exceptions });
  const hour = { max: '1h', by: 'approver' };
  const rules = [rule('closed'), ...['fair', 'long', 'postdated', 'shadowed', 'odd'].map((id) => rule(id, hour))];
  const stable = { ...lax, rules, teams: { infra: { rules: [rule('shadowed')], ops: {} } } };
  state.release = await sign('release', release({ stable }), keys);
  const grant = (id, from, until, fields = {}) => ({
    ...{ id, rule: id, state: 'granted', decided_by: 'thief', note: null },
    ...{ decided_at: hoursFromNow(from), expires_at: hoursFromNow(until), ...fields },
  });
  const exceptions = [
    grant('fair', -0.5, 0.5),
    grant('closed', -0.5, 0.5),
    grant('long', -2, 1000),
    grant('postdated', 999, 1000),
    grant('shadowed', -0.5, 0.5),
    grant('odd', -0.5, 0.5, { state: 'pending' }),
    grant('every', -0.5, 0.5, { rule: '*' }),
  ];
  state.poll = { team: 'infra', exceptions };
  await device.must(['sync']);

  const verdicts = await Promise.all(rules.map(async ({ id }) => [id, (await device.shell(id)).verdict]));
  expect(verdicts.filter(([, verdict]) => verdict !== 'deny')).toEqual([
    ['fair', 'none'],
    ['postdated', 'none'],
  ]);
  // A grant from the future runs from its arrival, and sending it again does not renew it.
  const endOfPostdated = async () => (await device.status()).lifted.find((lift) => lift.rule === 'postdated').until;
  const end = await endOfPostdated();
  expect(end <= hoursFromNow(1)).toBe(true);
  await device.must(['sync']);
  expect(await endOfPostdated()).toBe(end);
});

describe('a backtest', () => {
  const id = 'b'.repeat(32);
  const draft = (fields = {}) => ({
    ...{ format: 1, fleet: 'f1', id, level: 1, policy: lax },
    ...{ since: hoursFromNow(-1), expires_at: hoursFromNow(1), ...fields },
  });

  test('draft that is served as a release is never enforced', async () => {
    const { device, state } = await joined();
    // It would be a valid release, but for the type under its signature.
    const signed = await sign('draft', { ...draft(), ...release() }, keys);
    for (const envelope of [signed, { ...signed, type: 'release' }]) {
      state.release = envelope;
      expect((await device.holdgate(['sync'])).stderr).toContain("signature does not match the fleet's key");
    }
    expect((await device.shell('touch a')).verdict).toBe('deny');
  });

  test('that the fleet did not sign, or that is over, learns nothing of the history', async () => {
    const { device, state } = await joined();
    await device.shell('touch a');
    const answers = [];
    async function offer(envelope) {
      state.poll = { backtests: [id] };
      state.intercept = (request, response, body) => {
        if (request.method === 'PUT' && request.url.endsWith(id)) answers.push(body);
        return request.url.endsWith(id) && Boolean(response.end(JSON.stringify(envelope)));
      };
      return (await device.holdgate(['sync'])).stderr;
    }
    expect(await offer(await sign('draft', draft(), otherKeys))).toContain('not signed');
    expect(await offer({ ...(await sign('release', draft(), keys)), type: 'draft' })).toContain('not signed');
    expect(await offer(await sign('draft', draft({ fleet: 'f2' }), keys))).toContain('another fleet');
    expect(await offer(await sign('draft', draft({ id: 'c'.repeat(32) }), keys))).toContain("another backtest's");
    expect(await offer(await sign('draft', draft({ expires_at: hoursFromNow(-1) }), keys))).toContain('expired');
    expect(answers).toEqual([]);

    await offer(await sign('draft', draft({ level: 99 }), keys));
    await offer(await sign('draft', draft(), keys));
    const counts = { newly_refused: 0, newly_passed: 1 };
    expect(answers).toEqual([
      expect.objectContaining({ too_old: true, calls: 0 }),
      { too_old: false, calls: 1, ...counts, rules: [{ rule: 'no-touch', ...counts }] },
    ]);
  });
});
