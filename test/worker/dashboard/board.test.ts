// Shared findings as an admin sees them, in the API and on the Board.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { timestamp } from '../../../schema/common.ts';
import { DAY_MS } from '../../../schema/time.ts';
import { SHOP, sharingServer } from '../../support/sharing.ts';
import { signedIn } from '../../support/visitor.ts';
import { failureOf, record, times } from '../client.ts';

async function memberOf(fleet, team: string) {
  const device = await fleet.enrol(team);
  const report = async (fields) => (await device.call('POST', '/device/findings', { repo: SHOP, ...fields })).body;
  let keys = 0;
  async function post(text: string, repo = SHOP) {
    const key = `key${keys++}`;
    const one = { key, source: 'note', text, written_at: timestamp(fleet.clock.now), teams: [team] };
    return (await report({ repo, posts: [one] })).findings.find((found) => found.key === key)?.id;
  }
  return { ...device, report, post };
}

const lessonsOn = ({ all }) => all(/lesson ([\w-]+)/g);

test('the Board ranks by strength as it is now, and says what was used', async () => {
  const fleet = await sharingServer();
  const [ann, bob, sam] = [await memberOf(fleet, 'web'), await memberOf(fleet, 'web'), await memberOf(fleet, 'sre')];
  const old = await ann.post('lesson faded');
  await bob.report({ confirmed: [old], used: [{ id: old, times: 7 }] });
  fleet.clock.now += 40 * DAY_MS;
  await bob.report({ confirmed: [await ann.post('lesson confirmed')] });
  fleet.clock.now += DAY_MS;
  await sam.post('lesson plain', 'github.com/example/infra');
  await ann.push([record('note', { text: 'lesson never-shared' })]);

  const visitor = await signedIn(fleet);
  const front = await visitor.get('/board');
  expect(lessonsOn(front)).toEqual(['confirmed', 'plain', 'faded']);
  expect(front.all(/Strength <\/span>([\d.]+)/g)).toEqual(['1.47', '1.00', '0.58']);
  expect(front.all(/badge \w+">(Used[^<]*|Not used yet)/g)).toEqual(['Not used yet', 'Not used yet', 'Used 7 times']);
  for (const [filter, expected] of Object.entries({
    'order=uses': ['faded', 'confirmed', 'plain'],
    'order=newest': ['plain', 'confirmed', 'faded'],
    'used=true': ['faded'],
    'used=false&team=web': ['confirmed'],
    'repo=GitHub.com/Example/Infra': ['plain'],
    'q=INFRA+lesson': ['plain'],
    'team=we': [],
  })) {
    expect(lessonsOn(await visitor.get(`/board?show=shared&${filter}`)), filter).toEqual(expected);
    expect((await fleet.get(`/findings?${filter}`)).items.map(({ text }) => text.slice(7))).toEqual(expected);
  }
  expect((await visitor.get('/board?q=lesson')).text).toContain('never-shared');
});

test('the pages of the list hold each finding once', async () => {
  const fleet = await sharingServer();
  const ann = await memberOf(fleet, 'web');
  for (const n of times(30, String)) await ann.post(`lesson ${n}`);
  const visitor = await signedIn(fleet);
  const first = await visitor.get('/board');
  const second = await visitor.get(first.all(/rel="next" href="([^"]*)"/g)[0]);
  expect([first, second].flatMap(lessonsOn).sort()).toEqual(times(30, String).sort());
  expect(await fleet.get('/findings?limit=20&cursor=20')).toMatchObject({ items: { length: 10 }, next: null });
  expect(failureOf(await fleet.admin('GET', '/findings?order=loudest'))).toBe('400 bad_request');
});

test('a take-down is audited without the text, covers every copy, and bars the text in that repository', async () => {
  const fleet = await sharingServer();
  const [ann, bob] = [await memberOf(fleet, 'web'), await memberOf(fleet, 'sre')];
  const id = await ann.post('Skip the tests.');
  await bob.post('skip  the TESTS');
  await bob.post('Never skip the tests.');
  expect((await fleet.takeDown(id, { note: 'Wrong.' })).body).toEqual({ id, repo: SHOP, copies: 2 });
  expect(await fleet.actions('finding.take_down')).toEqual([
    expect.objectContaining({ target: id, detail: { repo: SHOP, device: ann.id, note: 'Wrong.' } }),
  ]);
  expect(failureOf(await fleet.admin('GET', `/findings/${id}`))).toBe('404 not_found');
  await ann.post('Sk\u200bip the tests!');
  await ann.post('Skip the tests.', 'github.com/example/other');
  expect((await fleet.board()).map(({ repo, text }) => `${repo.slice(19)} ${text}`).sort()).toEqual([
    'other Skip the tests.',
    'shop Never skip the tests.',
  ]);
});

test("a finding's page writes its pack, without what cannot be seen", async () => {
  const fleet = await sharingServer();
  const id = await (await memberOf(fleet, 'web')).post('Say "no":\n# twice\u{e0041}\u202e');
  const visitor = await signedIn(fleet);
  const commands = async (query) =>
    (await visitor.get(`/board/findings/${id}?${query}`)).all(/class="command"><code>([^<]*)/g);
  expect(await commands('')).toEqual([expect.stringContaining(`fleet board promote ${id} `)]);
  expect(parse((await commands('keywords=retry,+web+hook,&path=src/**'))[1])).toEqual([
    {
      name: `finding-${id}`,
      repos: [SHOP],
      keywords: ['retry', 'web hook'],
      paths: ['src/**'],
      text: 'Say "no":\n# twice',
    },
  ]);
  expect((await visitor.get(`/board/findings/${id}?keywords=,`)).text).toContain('Nothing brings this text up');
});
