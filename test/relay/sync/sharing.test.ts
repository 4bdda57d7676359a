// Findings between real devices, through the real server.
import { describe, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { confirmFinding, forgetFinding, searchBoard } from '../../../relay/ops/knowledge/actions.ts';
import { SharedFindings } from '../../../relay/ops/knowledge/shared-tables.ts';
import { unheededInRepo, unheededInUser } from '../../../relay/policy/privacy-caveats.ts';
import { shareFindings } from '../../../relay/sync/findings.ts';
import { forgetFleet } from '../../../relay/sync/membership.ts';
import { packFrom } from '../../../schema/board.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../schema/time.ts';
import { expireFindings } from '../../../worker/store/findings.ts';
import { findings } from '../../../worker/store/tables.ts';
import { actionContextOf } from '../../support/action-context.ts';
import { SHARING, SHOP, sharingFleet } from '../../support/sharing.ts';
import { times } from '../../worker/client.ts';

const LESSON = 'Webhook retries in billing.ts need an idempotency key.';
const OWN = 'Invoices round half up.';
const ASKING = 'Why do webhook retries fail?';

const offline = () => Promise.reject(new Error('offline'));
const inBackground = (machine) => shareFindings(machine.device, machine.enrolment);
const idOf = async (machine, text = LESSON) => (await machine.findings()).find((one) => one.text === text).id;
const rowsOf = (machine) =>
  machine.store
    .get()
    .db.all('SELECT text FROM findings')
    .map(({ text }) => text);

/** Ann has posted the lesson, and Bob of the same team holds it. */
async function shared(ops = SHARING) {
  const fleet = await sharingFleet(ops);
  const ann = await fleet.machine('ann', 'web');
  await ann.note(LESSON);
  await ann.sync();
  return { fleet, ann, bob: await fleet.machine('bob', 'web') };
}

test("a colleague's note surfaces offline with its author and age, in that repository and team alone", async () => {
  const { fleet, ann, bob } = await shared();
  const elsewhere = await fleet.machine('cy', 'web', 'https://github.com/example/site');
  const outsider = await fleet.machine('eve', 'sales');
  fleet.wire.answer = offline;
  fleet.clock.now += 3 * DAY_MS;
  const { context } = await bob.prompt(ASKING);
  expect(context).toContain(
    'from a note by an agent of "ann@example.com" (name not verified), 3 days ago (strength 0.93',
  );
  expect(context).toContain(`\n> ${LESSON}`);
  const writing = await bob.before(
    'Write',
    { file_path: `${bob.project}/billing.ts`, content: '' },
    { session_id: 's2' },
  );
  expect(writing.context).toContain(LESSON);
  expect(searchBoard(await actionContextOf(bob), 'idempotency', 10).join()).toContain(`> ${LESSON}`);
  expect([await ann.texts(), await elsewhere.texts(), await outsider.texts()]).toEqual([[LESSON], [], []]);
  fleet.clock.now += 90 * DAY_MS;
  expect((await bob.prompt(ASKING, { session_id: 's3' })).context).toBeUndefined();
});

test('in the background, a device looks every five minutes, posts at once, and gathers its uses', async () => {
  const { fleet, ann, bob } = await shared();
  const requestsAfter = async (ms, machine = bob) => {
    fleet.clock.now += ms;
    fleet.wire.paths = [];
    await inBackground(machine);
    return fleet.wire.paths;
  };
  expect(await requestsAfter(MINUTE_MS)).toEqual([]);
  expect(await requestsAfter(4 * MINUTE_MS)).toEqual(['/device/findings/stamps']);
  await bob.note(OWN);
  expect(await requestsAfter(0)).toEqual(['/device/findings']);
  await inBackground(ann);
  expect(await ann.texts()).toEqual([OWN, LESSON]);

  const usesAfter = async (session_id, ms) => {
    await bob.prompt(ASKING, { session_id });
    await requestsAfter(ms);
    return (await fleet.board({ q: 'webhook' }))[0].uses;
  };
  expect([await usesAfter('a', HOUR_MS), await usesAfter('b', HOUR_MS), await usesAfter('c', 3 * HOUR_MS)]).toEqual([
    1, 1, 3,
  ]);
});

test('a session is enough to follow a repository', async () => {
  const { fleet, bob } = await shared();
  const cy = await fleet.machine('cy', 'web', 'https://github.com/example/site');
  cy.git('remote', 'set-url', 'origin', `https://${SHOP}`);
  await cy.send('SessionStart.startup');
  await inBackground(cy);
  expect(await cy.texts()).toEqual(await bob.texts());
});

test('confirmations add up across the fleet, and a machine counts once', async () => {
  const { fleet, ann, bob } = await shared();
  const cy = await fleet.machine('cy', 'web');
  await bob.act(confirmFinding, await idOf(bob));
  expect((await bob.act(confirmFinding, await idOf(bob))).lines[0]).toContain(
    'This machine has vouched for it already',
  );
  await cy.note(LESSON.toUpperCase());
  for (const machine of [bob, cy, ann, bob]) await machine.sync();
  for (const machine of [ann, bob, cy]) expect(await machine.findings()).toMatchObject([{ text: LESSON, strength: 2 }]);
});

test('a backlog goes up whole, and an answer that is lost repeats nothing', async () => {
  const { fleet, ann, bob } = await shared();
  for (const text of times(30, (n) => `Lesson number${n} ${'long '.repeat(500)}`)) await ann.note(text);
  fleet.wire.answer = (path, _body, pass) => path === '/device/findings' && pass().then(offline);
  expect(await ann.trySync()).toHaveLength(1);
  fleet.wire.answer = () => undefined;
  for (const machine of [ann, bob]) await machine.sync();
  expect([await fleet.board(), await ann.texts(), await bob.texts()].map(({ length }) => length)).toEqual([31, 31, 31]);
});

test('a promoted finding is told once, as a pack, to every team in its repository alone', async () => {
  const { fleet, bob } = await shared();
  const packs = [packFrom((await fleet.board())[0], { keywords: 'webhook', name: 'retries' })];
  await fleet.use({ knowledge: { share: 'repo', packs } });
  await bob.sync();
  const [eve, cy] = [
    await fleet.machine('eve', 'sales'),
    await fleet.machine('cy', 'web', 'https://github.com/example/site'),
  ];
  const told = [];
  for (const machine of [bob, bob, eve, cy]) told.push((await machine.prompt(ASKING)).context);
  const pack = `Knowledge pack "retries":\n${LESSON}`;
  expect(told).toEqual([pack, undefined, pack, undefined]);
});

describe('removal', () => {
  test('forgetting reaches everybody from the author, however long they were away, and nobody from a reader', async () => {
    const { fleet, ann, bob } = await shared();
    const cy = await fleet.machine('cy', 'web');
    await cy.act(forgetFinding, await idOf(cy));
    await ann.note(OWN);
    for (const machine of [cy, ann, cy, bob]) await machine.sync();
    expect([await cy.texts(), await bob.texts()]).toEqual([[OWN], [OWN, LESSON]]);

    expect((await ann.act(forgetFinding, await idOf(ann))).lines[0]).toContain('other machines drop it too');
    await ann.sync();
    fleet.clock.now += 500 * DAY_MS;
    await inBackground(bob);
    expect([rowsOf(ann), rowsOf(bob)]).toEqual([[OWN], [OWN]]);
  });

  test("a take-down reaches the author's machine too, and then leaves no trace", async () => {
    const { fleet, ann, bob } = await shared();
    await fleet.takeDown((await fleet.board())[0].id);
    for (const machine of [ann, bob]) await machine.sync();
    expect([rowsOf(ann), rowsOf(bob), await fleet.db.select().from(findings)]).toEqual([[], [], []]);
  });

  test('a text that was taken down stays down, though it was waiting offline or is written again', async () => {
    const { fleet, ann, bob } = await shared();
    const cy = await fleet.machine('cy', 'web', 'https://github.com/example/site');
    cy.git('remote', 'set-url', 'origin', `https://${SHOP}`);
    await cy.note(LESSON);
    await fleet.takeDown((await fleet.board())[0].id);
    await ann.sync();
    await ann.note(LESSON.toUpperCase());
    for (const machine of [ann, cy, bob]) await machine.sync();
    expect([rowsOf(ann), rowsOf(bob), rowsOf(cy), await fleet.db.select().from(findings)]).toEqual([[], [], [], []]);
  });

  test('a take-down reaches an author who has changed team since', async () => {
    const { fleet, ann } = await shared();
    await fleet.admin('PUT', `/devices/${ann.enrolment.device}/team`, { team: 'sre' });
    await ann.sync();
    await fleet.takeDown((await fleet.board())[0].id);
    fleet.clock.now += 5 * MINUTE_MS;
    await inBackground(ann);
    expect([rowsOf(ann), await fleet.db.select().from(findings)]).toEqual([[], []]);
  });

  test('a finding that the server let expire is shared again when it is written again', async () => {
    const { fleet, ann, bob } = await shared();
    await expireFindings(fleet.db, fleet.clock.now + 1, 10);
    await ann.sync();
    await ann.note(LESSON);
    for (const machine of [ann, bob]) await machine.sync();
    expect([await ann.texts(), await bob.texts()]).toEqual([[LESSON], [LESSON]]);
  });

  test('an own finding is not shown twice when it comes down again, as after joining anew', async () => {
    const { ann } = await shared();
    ann.store.get().tables(SharedFindings).forgetFleet();
    await ann.sync();
    expect([rowsOf(ann), await ann.texts()]).toEqual([[LESSON, LESSON], [LESSON]]);
  });

  test("erasing an owner takes their findings from the others, and the others' from them", async () => {
    const { fleet, ann, bob } = await shared();
    await bob.note(OWN);
    for (const machine of [bob, ann]) await machine.sync();
    await fleet.admin('POST', '/erasures', { owner: 'ann@example.com' });
    await bob.sync();
    expect(await ann.trySync()).toHaveLength(1);
    expect([rowsOf(ann), rowsOf(bob)]).toEqual([[LESSON], [OWN]]);
  });

  test.each([
    ['leaving', (_fleet, bob) => forgetFleet(bob.device)],
    ['turning sharing off', (fleet, bob) => fleet.use({ knowledge: {} }).then(bob.sync)],
    ['turning the op off', (fleet, bob) => fleet.use({}).then(bob.sync)],
    ['a narrower scope', (fleet, bob) => fleet.use(SHARING, { scope: { repos: ['gitlab.com/*'] } }).then(bob.sync)],
  ])("%s removes what came down, and keeps the machine's own", async (_name, change) => {
    const { fleet, bob } = await shared();
    await bob.note(OWN);
    await bob.sync();
    await change(fleet, bob);
    expect(rowsOf(bob)).toEqual([OWN]);
  });

  test('a device that changes team swaps boards, and takes nothing of the old team to the new', async () => {
    const { fleet, ann, bob } = await shared();
    const sam = await fleet.machine('sam', 'sre');
    await sam.note('Pager rotation changes Monday.');
    await sam.sync();
    await bob.note(OWN);
    await bob.sync();
    await bob.note('Unsent secret of web.');
    await fleet.admin('PUT', `/devices/${bob.enrolment.device}/team`, { team: 'sre' });
    for (const machine of [bob, sam, ann]) await machine.sync();
    expect(await bob.texts()).toEqual([OWN, 'Pager rotation changes Monday.', 'Unsent secret of web.']);
    expect(await sam.texts()).toEqual(['Pager rotation changes Monday.']);
    expect(await ann.texts()).toEqual([OWN, LESSON]);
  });
});

describe('what goes up', () => {
  test('the user is told once when a release turns sharing on', async () => {
    const fleet = await sharingFleet({ knowledge: {} });
    const ann = await fleet.machine('ann', 'web');
    const isTold = async () => JSON.stringify(await ann.prompt(ASKING)).includes('shares findings');
    const before = await isTold();
    await fleet.use(SHARING).then(ann.sync);
    expect([before, await isTold(), await isTold()]).toEqual([false, true, false]);
  });

  test("a user's or a repository's policy cannot turn sharing on, and what was found before stays", async () => {
    const fleet = await sharingFleet({});
    const ann = await fleet.machine('ann', 'web');
    ann.use(SHARING);
    ann.write('.holdgate.yaml', JSON.stringify({ version: 1, mode: 'enforce', ops: SHARING }));
    await ann.note(LESSON);
    await ann.prompt(ASKING);
    await ann.sync();
    expect(fleet.wire.paths.filter((path) => path.includes('findings'))).toEqual([]);
    await fleet.use(SHARING);
    await ann.sync();
    expect([await ann.texts(), await fleet.board()]).toEqual([[LESSON], []]);

    const { policy } = compilePolicy(JSON.stringify({ version: 1, mode: 'enforce', ops: SHARING }), 'own');
    for (const caveat of [unheededInUser(policy), unheededInRepo('file', policy)])
      expect(caveat).toContain('no effect');
  });

  test('a repository outside the scope is not even named', async () => {
    const fleet = await sharingFleet();
    const ann = await fleet.machine('ann', 'web', 'https://github.com/private/diary');
    ann.use({ knowledge: {} });
    await ann.note(LESSON);
    await ann.prompt(ASKING);
    await ann.sync();
    expect(fleet.wire.paths.filter((path) => path.includes('findings'))).toEqual([]);
  });

  test.each([
    [{}, ['Retries use DB_PASSWORD=[redacted] twice']],
    [{ journal: { upload: false } }, []],
  ])("with %j, a subagent's result goes up as %j", async (ops, sent) => {
    const fleet = await sharingFleet({ ...SHARING, ...ops });
    const ann = await fleet.machine('ann', 'web');
    await ann.send('SubagentStop.foreground', {
      last_assistant_message: 'Retries use DB_PASSWORD=hunter2hunter2 twice',
    });
    await ann.sync();
    expect(await ann.texts()).toHaveLength(1);
    expect((await fleet.board()).map(({ text }) => text)).toEqual(sent);
  });

  test.each([
    [{ share_between: [{ repo: SHOP, teams: ['web'] }] }, 'no effect without "share: repo"'],
    [{ share: 'repo', share_between: [{ repo: 'github.com/example/*', teams: ['web'] }] }, 'Expected one repository'],
    [{ share: 'repo', share_between: [{ repo: `https://${SHOP}.git`, teams: ['web'] }] }, 'Expected one repository'],
  ])('%j is refused', (knowledge, message) => {
    expect(() => compilePolicy(JSON.stringify({ version: 1, mode: 'enforce', ops: { knowledge } }), 'policy')).toThrow(
      message,
    );
  });
});
