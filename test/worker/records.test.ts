import { describe, expect, test } from 'vitest';
import { MAX_BATCH_RECORDS } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { MAX_RECORD_BYTES } from '../../schema/record.ts';
import { RUNTIMES } from '../support/servers.ts';
import { freshServer, record, reject, times, useFleet } from './client.ts';

const idsOf = (records) => records.map(({ id }) => id);

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime);
  const list = async (query) => (await api.get(`/records?${query}`)).items;
  const statsOf = (team, query = 'since=2025-01-01') => api.get(`/stats?team=${team}&${query}`);

  test('keeps unknown kinds and fields, and sets device, team and arrival itself', async () => {
    const device = await api.enrol();
    const forged = { device: 'someone-else', team: 'infra', received_at: '1999-01-01T00:00:00.000Z' };
    const sent = [reject({ ...forged, novel: { list: [1.5, null] } }), record('future', { rule: 7, constructor: 'x' })];
    const started = timestamp(Date.now() - 1000);
    await device.push(sent);
    const received_at = expect.toSatisfy((time) => time >= started);
    expect(await list(`device=${device.id}&order=arrival`)).toEqual(
      sent.map((item) => ({ ...item, device: device.id, team: null, received_at })),
    );
  });

  test.each(["'); select 1; --", '"\\%_&=+', '007', '😀 é', 'a\u0000b', 'half \ud83d'])(
    '%j stays text',
    async (text) => {
      const sent = reject({ rule: text, session: text, op: text, evidence: text });
      await (await api.enrol()).push([sent]);
      for (const filter of ['rule', 'session'])
        expect(await list(new URLSearchParams({ [filter]: text }))).toMatchObject([sent]);
    },
  );

  test('a batch sent many times at once is stored and counted once', async () => {
    const device = await api.enrol('racing');
    const batch = times(MAX_BATCH_RECORDS, () => reject());
    const receipts = await Promise.all(times(4, () => device.push(batch)));
    expect(receipts.map(({ stored, duplicates }) => `${stored} ${duplicates}`).sort()).toEqual([
      '0 500',
      '0 500',
      '0 500',
      '500 0',
    ]);
    expect((await api.everyPage('/records?team=racing&limit=500')).map(idsOf)).toEqual([idsOf(batch).reverse()]);
    expect(await statsOf('racing')).toMatchObject({ totals: { records: 500 }, rules: [{ enforced: 500 }] });
  });

  test('the first record with an id stands, and only for its own device', async () => {
    const [one, other] = [await api.enrol('ids'), await api.enrol('ids')];
    const first = reject({ id: '007' });
    const altered = { ...first, ts: '2025-04-01T00:00:00.000Z', reason: 'altered' };
    expect(await one.push([first, altered])).toMatchObject({ stored: 1, duplicates: 1 });
    expect(await one.push([altered, reject({ id: '7' })])).toMatchObject({ stored: 1, duplicates: 1 });
    expect(await other.push([altered])).toMatchObject({ stored: 1, duplicates: 0 });
    expect(await list('team=ids&order=arrival')).toMatchObject([first, { id: '7' }, { ...altered, device: other.id }]);
    expect((await statsOf('ids')).totals.rejects.enforced).toBe(3);
  });

  test('bad records are refused by place and cause, and the rest are stored', async () => {
    const device = await api.enrol();
    const bad = [
      [null, /Expected Object/],
      [reject({ id: '' }), /^id:/],
      [reject({ ts: 'yesterday' }), /^ts:/],
      [reject({ reason: undefined }), /^reason is missing/],
      [record('counts', { allowed: -1, refused: 0, errors: 0 }), /^allowed:/],
      [record('future', { text: 'é'.repeat(MAX_RECORD_BYTES / 2) }), /larger than/],
      [record('future', { deep: 'DEEP' }), /nests deeper/],
    ];
    const body = JSON.stringify({ records: [...bad.map(([item]) => item), reject()] });
    const deep = '['.repeat(20_000) + ']'.repeat(20_000);
    expect((await device.call('POST', '/device/records', body.replace('"DEEP"', deep))).body).toEqual({
      stored: 1,
      duplicates: 0,
      refused: bad.map(([, cause], index) => ({ index, reason: expect.stringMatching(cause) })),
    });
    expect(await device.push([])).toEqual({ stored: 0, duplicates: 0, refused: [] });
  });

  test('a full batch that grows when quoted again is stored whole', async () => {
    const device = await api.enrol();
    const batch = times(16, () => record('future', { text: '"'.repeat(31_000) }));
    expect(await device.push(batch)).toMatchObject({ stored: 16 });
    expect(await list(`device=${device.id}&order=arrival`)).toMatchObject(batch);
  });

  test('every filter and order pages to what a plain filter and sort give', async () => {
    const server = await freshServer(runtime);
    await server.init();
    const all = [];
    for (const team of ['red', 'blue', undefined]) {
      const device = await server.enrol(team);
      const batch = times(20, (n) => {
        const fields = { ts: `2025-03-0${1 + ((n * 3) % 4)}T10:00:00.000Z`, session: `s${n % 5}` };
        return n % 3
          ? reject({ ...fields, rule: `r${n % 2}` })
          : record(n % 2 ? 'note' : 'future', { ...fields, text: '' });
      });
      await device.push(batch);
      all.push(...batch.map((item) => ({ ...item, device: device.id, team })));
    }
    const [since, until] = ['2025-03-02T10:00:00.000Z', '2025-03-04T10:00:00.000Z'];
    const filters = [
      ...[{}, { kind: 'note' }, { device: all[0].device }, { team: 'blue' }, { rule: 'r1' }, { session: 's2' }],
      ...[{ since }, { until }, { since, until, kind: 'reject', team: 'red' }, { rule: 'none' }],
    ];
    const holds = (item, [key, value]) =>
      ({ since: item.ts >= value, until: item.ts < value })[key] ?? item[key] === value;
    for (const filter of filters) {
      const arrival = all.filter((item) => Object.entries(filter).every((entry) => holds(item, entry)));
      const oldest = arrival.toSorted((a, b) => a.ts.localeCompare(b.ts));
      for (const [order, expected] of Object.entries({ '': oldest.toReversed(), oldest, arrival })) {
        const path = `/records?${new URLSearchParams({ ...filter, order, limit: 7 })}`;
        expect(idsOf((await server.everyPage(path)).flat()), path).toEqual(idsOf(expected));
      }
    }
  });

  test('takes times as people type them', async () => {
    const device = await api.enrol();
    await device.push([reject({ ts: '2025-03-01T00:00:00.000Z' })]);
    for (const time of [
      '2025-03-01',
      '2025-03-01t00:00z',
      '2025-03-01T02:00:00+02:00',
      '2025-02-28 19:00:00.000000-05:00',
    ]) {
      expect(await list(`device=${device.id}&since=${time}`), time).toHaveLength(1);
      expect(await list(`device=${device.id}&until=${time}`), time).toHaveLength(0);
    }
  });

  test('a wrong clock neither pins a record to the top nor breaks paging', async () => {
    const device = await api.enrol('clocks');
    const sent = [
      '9999-12-31T23:59:59.999Z',
      timestamp(Date.now() + 3_600_000),
      '1969-12-31T23:30:00.000Z',
      '0000-01-01T00:00:00.000Z',
    ];
    await device.push(sent.map((ts) => reject({ ts })));
    const listed = (await api.everyPage('/records?team=clocks&limit=1')).flat();
    expect(listed.map(({ ts }) => ts)).toEqual([sent[1], sent[0], sent[2], sent[3]]);
    expect((await statsOf('clocks', '')).totals.records).toBe(2);
    const { series } = await statsOf('clocks', 'since=1969-01-01&until=1971-01-01');
    expect(series).toMatchObject([{ start: '1969-12-31T00:00:00.000Z', records: 1 }]);
  });

  test('stats add up by hour, day and rule', async () => {
    const device = await api.enrol('stats');
    const counts = () => record('counts', { allowed: 40, refused: 2, errors: 1 });
    await device.push([counts(), reject({ rule: 'a' }), reject({ rule: undefined, op: 'delegation' })]);
    await device.push([counts(), reject({ rule: 'a', suppressed: true, ts: '2025-03-01T11:59:59.999Z' })]);
    await device.push([reject({ rule: 'a', ts: '2025-03-02T00:00:00.000Z' })]);

    expect(await statsOf('stats')).toMatchObject({
      totals: {
        records: 6,
        calls: { allowed: 80, refused: 4, errors: 2 },
        rejects: { enforced: 3, suppressed: 1, saved: 0 },
      },
      series: [
        { start: '2025-03-01T00:00:00.000Z', records: 5 },
        { start: '2025-03-02T00:00:00.000Z', records: 1 },
      ],
      rules: [
        { op: 'rules', rule: 'a', enforced: 2, suppressed: 1 },
        { op: 'delegation', rule: null, enforced: 1, suppressed: 0 },
      ],
    });
    expect(await statsOf('stats', 'interval=hour&since=2025-03-01T11:30Z&until=2025-03-02')).toMatchObject({
      since: '2025-03-01T11:00:00.000Z',
      until: '2025-03-02T00:00:00.000Z',
      series: [{ start: '2025-03-01T11:00:00.000Z', rejects: { enforced: 0, suppressed: 1 } }],
    });
    await device.push([reject({ ts: timestamp(Date.now()) })]);
    expect((await statsOf('stats', '')).totals.records).toBe(1);
  });

  test("a rule's name stays text in the stats", async () => {
    const names = ['007', "it's", 'é \ud83d'];
    await (await api.enrol('names')).push(names.map((rule) => reject({ rule })));
    expect((await statsOf('names')).rules.map(({ rule }) => rule)).toEqual(['007', "it's", 'é \ufffd']);
  });

  test('absurd counts overflow nothing', async () => {
    const device = await api.enrol('absurd');
    const huge = () => record('counts', { allowed: Number.MAX_SAFE_INTEGER, refused: 0, errors: 0 });
    for (let batch = 0; batch < 3; batch++) await device.push(times(500, huge));
    expect((await statsOf('absurd')).totals.calls.allowed).toBeGreaterThan(2 ** 63);
  });
});
