// Who may read and change shared findings, asked of the server directly, as a device that lies would.
import { describe, expect, test } from 'vitest';
import { timestamp } from '../../schema/common.ts';
import { MAX_PER_AUTHOR, MAX_PER_REPO, MAX_POSTS } from '../../schema/sharing.ts';
import { DAY_MS } from '../../schema/time.ts';
import { boards, findingConfirmations, findings } from '../../worker/store/tables.ts';
import { SHARING, SHOP, sharingServer } from '../support/sharing.ts';
import { failureOf, record, times } from './client.ts';

async function deviceIn(fleet, ...teams) {
  const device = await fleet.enrol();
  if (teams.length > 0) await fleet.admin('PUT', `/devices/${device.id}/team`, { teams });
  const send = (report = {}) => device.call('POST', '/device/findings', { repo: SHOP, ...report });
  const report = async (fields?) => (await send(fields)).body;
  const postOf = (key, fields?) => ({
    key,
    source: 'note',
    text: key,
    written_at: timestamp(fleet.clock.now),
    teams,
    ...fields,
  });
  return {
    ...{ ...device, send, report, postOf },
    post: (key, repo = SHOP) => report({ repo, posts: [postOf(key)] }),
    reads: async (repo = SHOP) => (await report({ repo })).findings.map(({ content }) => content.text).sort(),
    stamp: async () => (await device.call('POST', '/device/findings/stamps', { repos: [SHOP] })).body.stamps[0],
  };
}

describe('who reads', () => {
  test("another team's device gets nothing by naming the repository, uploading a record of it, or posting there", async () => {
    const fleet = await sharingServer();
    const [ann, bob, eve] = [
      await deviceIn(fleet, 'web'),
      await deviceIn(fleet, 'web'),
      await deviceIn(fleet, 'sales'),
    ];
    const [{ id }] = (await ann.post('secret')).findings;
    expect(await bob.reads()).toEqual(['secret']);

    await eve.push([record('note', { repo: SHOP, team: 'web', text: 'I work here.' })]);
    expect(await eve.stamp()).toBe('');
    const claims = {
      team: 'web',
      teams: ['web'],
      posts: [eve.postOf('planted', { teams: ['web'] }), eve.postOf('own')],
    };
    await eve.report({ ...claims, confirmed: [id], used: [{ id, times: 5 }], forgotten: ['secret'] });
    expect(await eve.reads()).toEqual(['own']);
    expect(await bob.reads()).toEqual(['secret']);
    expect(await fleet.get(`/findings/${id}`)).toMatchObject({ confirmations: 0, uses: 0, strength: 1 });
    expect(await bob.reads('github.com/example/other')).toEqual([]);
  });

  test('a reader needs every team of the author, and devices without a team read only each other', async () => {
    const fleet = await sharingServer();
    const all = {};
    for (const teams of [[], ['web'], ['sre'], ['sre', 'web'], ['web', 'sre', 'data']]) {
      const name = teams.join('-') || 'none';
      all[name] = await deviceIn(fleet, ...teams);
      await all[name].post(name);
    }
    expect(await (await deviceIn(fleet)).reads()).toEqual(['none']);
    expect(await all.web.reads()).toEqual(['web']);
    expect(await all.sre.reads()).toEqual(['sre']);
    expect(await all['sre-web'].reads()).toEqual(['sre', 'sre-web', 'web']);
    expect(await all['web-sre-data'].reads()).toEqual(['sre', 'sre-web', 'web', 'web-sre-data']);
  });

  test('the policy lets the teams that it lists share one repository, for as long as it lists them', async () => {
    const share_between = [{ repo: 'GitHub.com/Example/Shop', teams: ['Web', 'pay'] }];
    const fleet = await sharingServer({ knowledge: { share: 'repo', share_between } });
    const [web, pay, sales] = [
      await deviceIn(fleet, 'web'),
      await deviceIn(fleet, 'pay'),
      await deviceIn(fleet, 'sales'),
    ];
    await web.post('shop');
    await web.post('elsewhere', 'github.com/example/site');
    await (await deviceIn(fleet, 'sre', 'web')).post('both');
    await sales.post('outsider');
    expect(await pay.reads()).toEqual(['both', 'shop']);
    expect(await pay.reads('github.com/example/site')).toEqual([]);
    expect(await sales.reads()).toEqual(['outsider']);
    await fleet.use(SHARING);
    expect([await pay.stamp(), await pay.reads()]).toEqual(['', []]);
  });

  test("the server shares only where the device's own signed policy does, and still lets an author forget", async () => {
    const fleet = await sharingServer();
    const [ann, bob, sam] = [await deviceIn(fleet, 'web'), await deviceIn(fleet, 'web'), await deviceIn(fleet, 'sre')];
    await ann.post('early');
    await fleet.use({}, { teams: { sre: { ops: SHARING } } });
    await ann.post('late');
    await sam.post('theirs');
    expect(await bob.reads()).toEqual([]);
    await ann.report({ forgotten: ['early'] });
    expect((await fleet.board()).map(({ text }) => text)).toEqual(['theirs']);
  });
});

test.each(['sqlite', 'd1'])(
  'on %s, a finding is stored once, confirmed, used, taken down and erased',
  async (database) => {
    const fleet = await sharingServer(SHARING, database);
    const [ann, bob, cy] = [await deviceIn(fleet, 'web'), await deviceIn(fleet, 'web'), await deviceIn(fleet, 'web')];
    const first = await ann.post('lesson');
    expect(await ann.post('lesson')).toEqual(first);
    const [{ id }] = first.findings;
    expect((await bob.report({ held: [id] })).findings).toEqual([
      { id, strength: 1, confirmed_at: expect.any(String) },
    ]);

    await bob.report({ used: [{ id, times: 3 }] });
    expect(await bob.stamp()).toBe(first.stamp);
    for (const device of [ann, bob, bob, cy]) await device.report({ confirmed: [id, id] });
    expect(await bob.stamp()).not.toBe(first.stamp);
    fleet.clock.now += 30 * DAY_MS;
    expect(await fleet.board({ repo: SHOP, team: 'web', q: 'LESSON' })).toMatchObject([
      { id, strength: 1, confirmations: 2, uses: 3, author: 'dev@laptop', verified: false },
    ]);

    expect([(await fleet.takeDown(id)).status, (await fleet.takeDown(id)).status]).toEqual([200, 404]);
    expect(await ann.post('lesson')).toMatchObject({ findings: [], taken_down: ['lesson'] });
    expect(await bob.report()).toMatchObject({ findings: [], taken_down: [] });

    await ann.post('another');
    await fleet.admin('POST', '/erasures', { device: ann.id });
    expect(await bob.stamp()).toBe('');
    for (const table of [findings, findingConfirmations, boards])
      expect(await fleet.db.select().from(table)).toEqual([]);
  },
);

test('one author who floods pushes out only its own findings, and a board keeps its strongest', async () => {
  const fleet = await sharingServer();
  const [ann, eve] = [await deviceIn(fleet, 'web'), await deviceIn(fleet, 'web')];
  await ann.post('old');
  fleet.clock.now += DAY_MS;
  const flood = async (device, rounds, repoOf = () => SHOP) => {
    for (let round = 0; round < rounds; round++) {
      const repo = repoOf(round);
      await device.report({ repo, posts: times(MAX_POSTS, (n) => device.postOf(`k${repo.length}-${round}-${n}`)) });
    }
  };
  await flood(eve, 12);
  expect(await ann.reads()).toHaveLength(MAX_PER_AUTHOR + 1);
  await flood(eve, 8, (round) => `invented/${round}`);
  expect(await fleet.board({ device: eve.id })).toHaveLength(100);
  for (let more = 0; more < 5; more++) await flood(await deviceIn(fleet, 'web'), 2);
  expect(await fleet.board({ repo: SHOP })).toHaveLength(MAX_PER_REPO);
  expect(await ann.reads()).not.toContain('old');
  expect(failureOf(await eve.send({ posts: [eve.postOf('long', { text: 'x'.repeat(2001) })] }))).toBe(
    '400 bad_request',
  );
});

test('a date in the future gives no lasting strength, and retention removes what nobody confirms', async () => {
  const fleet = await sharingServer();
  const [ann, bob] = [await deviceIn(fleet, 'web'), await deviceIn(fleet, 'web')];
  await ann.report({
    posts: [ann.postOf('neglected', { written_at: '2999-01-01T00:00:00.000Z' }), ann.postOf('kept')],
  });
  fleet.clock.now += 80 * DAY_MS;
  await bob.report({ confirmed: (await fleet.board({ q: 'kept' })).map(({ id }) => id) });
  const stamp = await bob.stamp();
  await fleet.tick(20 * DAY_MS - (fleet.clock.now % DAY_MS));
  expect(await bob.reads()).toEqual(['kept']);
  expect(await bob.stamp()).not.toBe(stamp);
});
