import { createHmac, randomBytes } from 'node:crypto';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { timestamp } from '../../schema/common.ts';
import { runJobs } from '../../worker/jobs/index.ts';
import { readSettings } from '../../worker/services.ts';
import { record, reject, times } from './client.ts';
import { clockedFleet, HOUR, liftablePolicy, MINUTE, percents } from './clocked.ts';
import { useReceiver } from './receiver.ts';

const logsIn = (requests) => requests.flatMap(({ body }) => body.resourceLogs[0].scopeLogs[0].logRecords);
const attributesOf = (log) => Object.fromEntries(log.attributes.map(({ key, value }) => [key, value]));
const idsIn = (requests) => logsIn(requests).map((log) => attributesOf(log)['holdgate.id'].stringValue);

async function withCollector(database?) {
  const collector = await useReceiver();
  const settings = {
    HOLDGATE_OTLP_URL: collector.url,
    HOLDGATE_OTLP_HEADERS: 'Authorization=Basic%20YTpi==, x-tenant = a',
  };
  const fleet = await clockedFleet(database, settings);
  const status = async () => (await fleet.get('/status')).deliveries[0];
  return { collector, fleet, status, device: await fleet.enrol('red') };
}

describe.each(['sqlite', 'd1'])('%s', (database) => {
  test('every record reaches the collector once and in order, through an outage', async () => {
    const { collector, fleet, status, device } = await withCollector(database);
    const sent = times(1500, () => reject());
    await device.push(sent.slice(0, 100));
    await fleet.tick();
    for (let first = 100; first < sent.length; first += 350) await device.push(sent.slice(first, first + 350));

    for (const answer of [undefined, { status: 503 }, { status: 401 }, { status: 302 }]) {
      collector.answer = () => answer;
      await fleet.tick(15 * MINUTE);
    }
    expect(await status()).toMatchObject({ failures: 4, error: 'it answered 302', waiting_since: expect.any(String) });

    // It comes back, and fails again in the middle of the backlog.
    collector.answer = () => ({ status: collector.accepted.length < 2 ? 200 : 500 });
    await fleet.tick(15 * MINUTE);
    collector.answer = () => ({ status: 200 });
    await fleet.tick(15 * MINUTE);
    expect(idsIn(collector.accepted)).toEqual(sent.map(({ id }) => id));
    expect(await status()).toMatchObject({ sink: 'otlp', failures: 0, dropped: 0, error: null, waiting_since: null });
  });
});

test('a record is an OTLP log', async () => {
  const { collector, fleet, device } = await withCollector();
  const sent = reject({ serial: 7, failure: false });
  await device.push([sent, record('note', { text: 'Done.', ts: '1969-01-01T00:00:00.000Z' })]);
  await fleet.tick();
  expect(collector.requests).toMatchObject([
    {
      path: '/v1/logs',
      headers: { authorization: 'Basic YTpi==', 'x-tenant': 'a', 'content-type': 'application/json' },
    },
  ]);
  const [refusal, note] = logsIn(collector.requests);
  expect(refusal).toMatchObject({
    timeUnixNano: '1740823200000000000',
    severityNumber: 13,
    eventName: 'holdgate.reject',
  });
  expect(attributesOf(refusal)).toMatchObject({
    'log.record.uid': { stringValue: `${device.id}/${sent.id}` },
    'holdgate.team': { stringValue: 'red' },
    'holdgate.serial': { intValue: '7' },
    'holdgate.failure': { boolValue: false },
  });
  expect(note).toMatchObject({ timeUnixNano: '0', severityNumber: 9, body: { stringValue: 'Done.' } });
});

test('a record that the collector refuses is dropped alone, and counted', async () => {
  const { collector, fleet, status, device } = await withCollector();
  const sent = times(400, (index) => reject({ evidence: index === 333 ? 'poison' : 'fine' }));
  collector.answer = ({ raw }) => ({ status: raw.includes('poison') ? 400 : 200 });
  await device.push(sent);
  for (let minute = 0; minute < 3; minute++) await fleet.tick();
  expect(idsIn(collector.accepted)).toEqual(sent.toSpliced(333, 1).map(({ id }) => id));
  expect(await status()).toMatchObject({ dropped: 1, waiting_since: null });

  collector.answer = () => ({ status: 200, body: { partialSuccess: { rejectedLogRecords: '2' } } });
  await device.push(times(5, () => reject()));
  await fleet.tick();
  expect(await status()).toMatchObject({ dropped: 3, waiting_since: null });
});

test('a collector that refuses old logs gets the backlog under the present time, and live records at once', async () => {
  const { collector, fleet, status, device } = await withCollector();
  const isOld = (log) => Math.abs(Number(log.timeUnixNano) / 1e6 - fleet.clock.now) > HOUR;
  collector.answer = (request) => ({ status: logsIn([request]).some(isOld) ? 400 : 200 });
  const [live, ahead] = [0, 3 * HOUR].map((lead) => reject({ ts: timestamp(fleet.clock.now + lead) }));
  const sent = [...times(2498, () => reject()), ahead, live];
  for (let first = 0; first < sent.length; first += 500) await device.push(sent.slice(first, first + 500));
  await fleet.tick();
  expect(idsIn(collector.accepted)).toEqual(sent.map(({ id }) => id));
  expect(await status()).toMatchObject({ dropped: 0, error: null, waiting_since: null });
  const logs = logsIn(collector.accepted);
  expect(attributesOf(logs[0])['holdgate.written_at']).toEqual({ stringValue: sent[0].ts });
  expect(logs.at(-1).timeUnixNano).toBe(`${Date.parse(live.ts)}000000`);
});

test.each([
  ["a record's time", 400, (body) => body.data.records.map(({ ts }) => ts)],
  ["the message's time", 422, (body) => [body.timestamp]],
])('a webhook that refuses %s as too old gets the whole backlog in one run', async (_, refusal, timesIn) => {
  const hook = await useReceiver();
  const fleet = await clockedFleet('sqlite', { HOLDGATE_RECORDS_WEBHOOK_URL: hook.url });
  const isOld = (time) => fleet.clock.now - Date.parse(time) > HOUR;
  hook.answer = ({ body }) => ({ status: timesIn(body).some(isOld) ? refusal : 200 });
  const [device, backlog, arrivedAt] = [await fleet.enrol(), times(1000, () => reject()), timestamp(fleet.clock.now)];
  for (const first of [0, 500]) await device.push(backlog.slice(first, first + 500));
  fleet.clock.now += 3 * HOUR;
  const live = reject({ ts: timestamp(fleet.clock.now) });
  await device.push([live]);
  await fleet.tick();
  const taken = hook.accepted.flatMap(({ body }) => body.data.records);
  expect(taken.map(({ id }) => id)).toEqual([...backlog, live].map(({ id }) => id));
  expect(taken[0]).toMatchObject({ written_at: backlog[0].ts, arrived_at: arrivedAt });
  expect(taken.at(-1).ts).toBe(live.ts);
  expect((await fleet.get('/status')).deliveries).toMatchObject([{ dropped: 0, waiting_since: null }]);
});

test('a collector that refuses everything costs one record a minute', async () => {
  const { collector, fleet, status, device } = await withCollector();
  collector.answer = () => ({ status: 400 });
  for (let batch = 0; batch < 3; batch++) await device.push(times(500, () => reject()));
  for (let minute = 0; minute < 3; minute++) await fleet.tick();
  expect(await status()).toMatchObject({ dropped: 3, error: 'it refused an item with 400' });
});

test.each(['sqlite', 'd1'])('on %s, runs shrink after one is killed, and then grow again', async (database) => {
  const { collector, fleet, status, device } = await withCollector(database);
  const sent = times(1000, () => reject());
  for (const first of [0, 500]) await device.push(sent.slice(first, first + 500));

  // A run that is killed never comes back from its request, and so notes nothing.
  const [realFetch, sizes] = [fetch, []];
  let killed: () => void;
  onTestFinished(() => void vi.unstubAllGlobals());
  vi.stubGlobal('fetch', (url, init) => {
    sizes.push(logsIn([{ body: JSON.parse(init.body) }]).length);
    return sizes.at(-1) > 300 ? new Promise(() => killed()) : realFetch(url, init);
  });
  for (let run = 0; run < 8; run++) {
    fleet.clock.now += 5 * MINUTE;
    await new Promise((ended) => {
      killed = ended;
      runJobs(fleet.services).then(ended);
    });
    if (run === 1) expect((await status()).error).toMatch('cut off');
  }
  expect(sizes.slice(0, 5)).toEqual([1000, 750, 187, 191, 195]);
  expect(idsIn(collector.accepted)).toEqual(sent.map(({ id }) => id));
  expect(await status()).toMatchObject({ dropped: 0, error: null, waiting_since: null });
});

test('Retry-After is honoured', async () => {
  const { collector, fleet, device } = await withCollector();
  collector.answer = () => ({ status: 429, headers: { 'retry-after': '600' } });
  await device.push([reject()]);
  for (let minute = 0; minute <= 10; minute++) await fleet.tick();
  expect(collector.requests).toHaveLength(2);
});

test('a run that overlaps another sends nothing, and takes over when the other has died', async () => {
  const { collector, fleet, device } = await withCollector();
  const hung = Promise.withResolvers();
  collector.answer = () => (collector.requests.length === 1 ? hung.promise : { status: 200 });
  await device.push([reject()]);
  const first = runJobs(fleet.services);
  await expect.poll(() => collector.requests.length, { timeout: 30_000 }).toBe(1);
  await fleet.tick();
  expect(collector.requests).toHaveLength(1);
  await fleet.tick(5 * MINUTE);
  hung.resolve({ status: 500 });
  await first;
  await fleet.tick(HOUR);
  expect(collector.requests).toHaveLength(2);
});

test('halts, exception requests and records reach their webhooks, signed, and as text that Slack shows', async () => {
  const [hook, secret] = [await useReceiver(), randomBytes(32)];
  const fleet = await clockedFleet('sqlite', {
    HOLDGATE_WEBHOOK_URL: `${hook.url}/chat`,
    HOLDGATE_RECORDS_WEBHOOK_URL: `${hook.url}/records`,
    HOLDGATE_WEBHOOK_SECRET: `whsec_${secret.toString('base64')}\n`,
  });
  const [device, sent] = [await fleet.enrol(), reject()];
  const stable = liftablePolicy;
  const serial = await fleet.start({ stages: percents(50, 100) }, { stable, candidate: stable });
  await fleet.admin('POST', `/rollouts/${serial}/halt`, {});
  const asked = await device.call('POST', '/device/exceptions', { rule: 'r', reason: '<!channel> a & b', seconds: 60 });
  expect(asked.status, asked.text).toBe(201);
  await device.push([sent]);

  hook.answer = () => ({ status: 500 });
  await fleet.tick();
  hook.answer = () => ({ status: 200 });
  await fleet.tick();
  const at = (path, requests = hook.accepted) => requests.filter((request) => request.path === path);
  expect(at('/chat').map(({ body }) => body)).toMatchObject([
    { type: 'rollout.halted', text: expect.stringContaining(`release ${serial} was halted`) },
    { type: 'exception.requested', text: expect.stringContaining('&lt;!channel&gt; a &amp; b'), data: { rule: 'r' } },
  ]);
  expect(at('/records')).toMatchObject([{ body: { data: { records: [{ ...sent, device: device.id }] } } }]);
  for (const { headers, raw } of hook.requests) {
    const mac = createHmac('sha256', secret).update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${raw}`);
    expect(headers['webhook-signature']).toBe(`v1,${mac.digest('base64')}`);
  }
  const [failed, retried, next] = at('/chat', hook.requests).map(({ headers }) => headers['webhook-id']);
  expect([retried === failed, next === failed]).toEqual([true, false]);
});

test.each([
  ['HOLDGATE_WEBHOOK_URL', 'hooks.example.com/private'],
  ['HOLDGATE_OTLP_URL', 'https://user:private@example.com'],
  ['HOLDGATE_OTLP_HEADERS', 'Authorization: private'],
  ['HOLDGATE_WEBHOOK_SECRET', 'private'],
  ['HOLDGATE_RETENTION_DAYS', '0'],
  ['HOLDGATE_MAX_DATABASE_MB', '5GB'],
])('a bad %s is named, and its value is not', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(RegExp(`^${name}: Expected (?!.*private)`));
});
