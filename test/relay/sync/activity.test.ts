// From the hook's handler to the real server, in one process. The commands are only judged.
import { copyFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test, vi } from 'vitest';
import { gatherStatus } from '../../../relay/setup/diagnosis/status.ts';
import { repairIfDamaged } from '../../../relay/store/repair.ts';
import { sendActivity } from '../../../relay/sync/activity.ts';
import { SyncLoops } from '../../../relay/sync/loops.ts';
import { enrol, forgetFleet } from '../../../relay/sync/membership.ts';
import { timestamp } from '../../../schema/common.ts';
import { fingerprint } from '../../../schema/signing.ts';
import { HOUR_MS } from '../../../schema/time.ts';
import { folderBucket } from '../../../worker/runtimes/folder.ts';
import { SUBAGENT } from '../../support/ops.ts';
import { sharingFleet } from '../../support/sharing.ts';
import { keys, scratchDir } from '../../worker/client.ts';

const ON = { activity: {} };
const PATH = '/device/activity';

async function start(ops = ON) {
  const fleet = await sharingFleet(ops);
  fleet.services.bucket = folderBucket(scratchDir());
  const dev = await fleet.machine('ann');
  const reach = fetch;
  const sent = [];
  vi.stubGlobal('fetch', async (url, init) => {
    if (!url.endsWith(PATH)) return reach(url, init);
    sent.push(init.body);
    return (await fleet.inPlace?.(() => reach(url, init))) ?? reach(url, init);
  });
  const queue = () => dev.store.get().activity;
  async function stored() {
    const all = [];
    for (let page = { next: '' }; page.next !== null; all.push(...page.items)) {
      page = await fleet.get(`/activity${page.next && `?cursor=${page.next}`}`);
    }
    return all.sort((a, b) => a.seq - b.seq);
  }
  function fill(calls, fields = {}) {
    const entry = { session: 's', agent: 'codex', actor: 'lead', tool: 'Bash', verdict: 'allowed', ...fields };
    const { now } = fleet.clock;
    dev.store.get().transaction(() => {
      for (let n = 0; n < calls; n++) queue().add({ ts: timestamp(now), ...entry }, now);
    });
  }
  return {
    ...{ fleet, dev, queue, stored, fill },
    written: async () => (await stored()).flatMap(({ written }) => written),
    requests: () => sent.length,
    status: () => gatherStatus(dev.device, { userHome: dev.userHome, project: dev.project, env: dev.env }),
  };
}

test('every call goes up once, with its verdict, its rules and who made it', async () => {
  const { fleet, dev, stored } = await start();
  const rule = (id, action, more) => ({ id, action, reason: 'No.', match: { write: id }, ...more });
  const rules = [rule('a', 'deny'), rule('b', 'ask'), rule('c', 'warn'), rule('d', 'deny', { mode: 'observe' })];
  await fleet.use(ON, { rules });
  await dev.sync();
  for (const name of 'abcd') await dev.shell(`touch ${name}`);
  for (const _again of [1, 2]) await dev.shell('git push origin main', SUBAGENT, { callId: 'twice' });
  await dev.before('Bash', {});
  await dev.ran('touch only-a-result');
  await dev.sync();
  await dev.sync();
  expect(await stored()).toMatchObject([
    { verdict: 'denied', rules: ['a'], written: ['a'], actor: 'lead', session: 's1', repo: 'github.com/example/shop' },
    { verdict: 'asked', rules: ['b'] },
    { verdict: 'warned', rules: ['c'] },
    { verdict: 'allowed', rules: ['d'] },
    { verdict: 'allowed', rules: [], programs: ['git push'], actor: 'general-purpose' },
    { tool: 'unknown', unknown: true },
  ]);
});

test('only the signed policy turns it on, for calls in scope that are made while it is on', async () => {
  const { fleet, dev, written, status } = await start({});
  dev.use(ON);
  await dev.shell('touch before');
  expect((await status()).fleet.activity).toBeUndefined();
  await fleet.use(ON);
  await dev.sync();
  await dev.shell('touch during');
  dev.git('remote', 'set-url', 'origin', 'git@github.com:private/diary.git');
  await dev.shell('touch elsewhere');
  dev.git('remote', 'set-url', 'origin', 'git@github.com:example/shop.git');
  await fleet.use({ activity: { enabled: false } });
  await dev.sync();
  await dev.shell('touch after');
  await fleet.use(ON, { scope: { repos: ['*', 'unknown'] } });
  await dev.sync();
  expect(await written()).toEqual(['during']);
});

test('effects are withheld from a call that reaches another repository, and where evidence is off', async () => {
  const { fleet, dev, stored } = await start();
  dev.git('init', '-q', '../diary');
  dev.git('-C', '../diary', 'remote', 'add', 'origin', 'git@github.com:private/diary.git');
  await dev.shell('cat ../diary/monday.md');
  await fleet.use(ON, { privacy: { evidence: false } });
  await dev.sync();
  await dev.shell('cat README.md');
  await dev.sync();
  const none = { read: [], programs: [] };
  expect(await stored()).toMatchObject([
    { withheld: 'scope', ...none },
    { withheld: 'privacy', ...none },
  ]);
});

test('a lost receipt, a restored backup and a locked database lose and repeat nothing', async () => {
  const { fleet, dev, written } = await start();
  const backup = join(dev.root, 'backup.db');
  await dev.shell('touch 1');
  dev.store.close();
  copyFileSync(dev.home.database, backup);
  fleet.inPlace = async (pass) => {
    await pass();
    throw new Error('the line dropped');
  };
  expect(await dev.trySync()).toEqual([expect.stringContaining('the line dropped')]);
  fleet.inPlace = undefined;
  await dev.shell('touch 2');
  await dev.sync();

  dev.store.close();
  renameSync(backup, dev.home.database);
  await dev.shell('touch 3');
  const other = new DatabaseSync(dev.home.database);
  other.exec('BEGIN IMMEDIATE');
  await dev.shell('touch 4');
  other.close();
  await dev.sync();
  expect((await written()).sort()).toEqual(['1', '2', '3', '4']);
});

test('a full batch goes without waiting, the rest when the relay ends, and none is too large', async () => {
  const { dev, fill, queue, stored, requests } = await start();
  fill(501);
  expect(await sendActivity(dev.device, dev.enrolment, { sealsAll: false })).toBe(500);
  fill(10, { read: Array(40).fill('é\u0001'.repeat(150)) });
  await new SyncLoops(dev.device, expect.unreachable).finish();
  expect([(await stored()).length, queue().waitingCount(), requests()]).toEqual([511, 0, 3]);
});

test.for([
  ['has no bucket', (fleet) => (fleet.services.bucket = undefined), 'no bucket'],
  ['is of 0.1.0', (fleet) => (fleet.inPlace = () => fleet.transport(`${fleet.url}/api/v1/none`)), 'too old'],
])('a server that %s is no error, is asked rarely, and gets the calls later', async ([, degrade, said]) => {
  const { fleet, dev, written, requests, status } = await start();
  const { bucket } = fleet.services;
  degrade(fleet);
  await dev.shell('touch a');
  await dev.sync();
  expect((await status()).fleet.activity).toMatchObject({ waiting: 1, problem: expect.stringContaining(said) });
  expect((await fleet.get('/devices')).items[0].health.activity_waiting).toBe(1);
  fleet.services.bucket = bucket;
  fleet.inPlace = undefined;
  await sendActivity(dev.device, dev.enrolment);
  expect(requests()).toBe(1);
  fleet.clock.now += 3 * HOUR_MS;
  await sendActivity(dev.device, dev.enrolment);
  expect(await written()).toEqual(['a']);
  expect((await status()).fleet.activity).toMatchObject({ waiting: 0, lost: 0, problem: null });
});

test('calls that no server takes are dropped once the policy no longer wants them', async () => {
  const { fleet, dev, status } = await start();
  fleet.services.bucket = undefined;
  await dev.shell('touch a');
  await fleet.use({});
  await dev.sync();
  expect(await status()).toMatchObject({ fleet: { activity: undefined }, outbox: { lost: 0 } });
});

test('what the bound, the server or damage takes is counted where the user and the admin see it', async () => {
  const { fleet, dev, fill, queue, stored, status } = await start();
  fill(1200);
  queue().prune(110_000);
  expect(queue().waitingCount()).toBe(700);
  dev.store.get().db.run("UPDATE activity_calls SET json = '{' WHERE seq = 1200");
  expect(repairIfDamaged(dev.home, dev.store, [])).toContain('damaged');
  fill(3, { verdict: 'unheard of' });
  await dev.sync();
  expect(await stored()).toHaveLength(699);
  expect((await status()).fleet.activity).toMatchObject({ waiting: 0, lost: 504 });
  expect((await fleet.get('/devices')).items[0].health.outbox.lost).toBe(504);
});

test.for([
  ["a proxy's 400", () => new Response('Bad Request', { status: 400 })],
  ["a proxy's 404", () => new Response('Not Found', { status: 404 })],
  ["another batch's receipt", () => Response.json({ id: 'other', duplicate: false })],
])('%s loses nothing', async ([, answer]) => {
  const { fleet, dev, status } = await start();
  await dev.shell('touch a');
  fleet.inPlace = answer;
  const errors = await dev.trySync();
  expect((await status()).fleet.activity).toMatchObject({ waiting: 1, lost: 0, problem: errors[0] });
});

test('what waits when a device leaves goes to the same fleet later, and to no other', async () => {
  const { fleet, dev, fill, queue, written } = await start();
  await dev.shell('touch a');
  forgetFleet(dev.device);
  expect([queue().waitingCount(), queue().uploads(10)]).toEqual([0, []]);
  const { token } = await fleet.invite({});
  const invite = { url: fleet.url, token, fleet: dev.enrolment.fleet, fingerprint: await fingerprint(keys.public_key) };
  const enrolment = await enrol(dev.device, { ...invite, serial: 0 }, { hostname: 'laptop', user: 'ann' });
  await sendActivity(dev.device, enrolment);
  expect(await written()).toEqual(['a']);

  fill(1);
  forgetFleet(dev.device);
  queue().resume('another fleet', '');
  expect(queue().uploads(10)).toEqual([]);
});

test('the user is told once when a release turns it on, widens it or brings it back', async () => {
  const { fleet, dev } = await start({});
  async function noticeAfter(ops, more) {
    await fleet.use(ops, more);
    await dev.sync();
    return (await dev.prompt('Hello')).notice;
  }
  expect(await noticeAfter(ON)).toMatch(/Every tool call in repositories that match github.com\/example\/\* goes up/);
  expect(await noticeAfter(ON, { contact: 'it' })).toBeUndefined();
  const everywhere = { scope: { repos: ['*', 'unknown'] } };
  expect(await noticeAfter(ON, everywhere)).toContain('Every tool call on this machine');
  expect(await noticeAfter({}, everywhere)).toBeUndefined();
  expect(await noticeAfter(ON, everywhere)).toContain('Every tool call on this machine');
});
