// A narrow exception from refusal to grant, with the built commands, a real server and the installed hook.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { send, serveWith } from '../compatibility/proxy.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';

const RULE = `  - id: hosts
    action: deny
    reason: Only approved hosts.
    match: { fetch: "!github.com" }
    exceptions: { max: 4h, by: approver }
`;
const REQUEST = ['exception', 'request', 'hosts', '--reason', 'Docs'];
const [DOCS, OTHER] = ['curl https://docs.example.org', 'curl https://other.example.org'];

async function setUp(head, machine = {}) {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy(head) + RULE);
  const device = useMachine(machine);
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.enrol(device);
  await device.shell(DOCS);
  const ask = async (...flags) => JSON.parse(await device.must([...REQUEST, '--json', ...flags])).id;
  async function verdictsOnceGranted(id) {
    await fleet.admin.must(['exception', 'grant', id]);
    await device.must(['sync']);
    return [(await device.shell(DOCS)).verdict, (await device.shell(`${DOCS}; ${OTHER}`)).verdict];
  }
  return { fleet, device, ask, verdictsOnceGranted };
}

test('a request covers the refused host, even if the server is older or forgets that', async () => {
  const { fleet, device, ask, verdictsOnceGranted } = await setUp('mode: enforce');
  const id = await ask();
  expect(await fleet.admin.must(['exception', 'list'])).toMatch(/only contacting docs\.example\.org +Docs/);

  // From here on the server answers as one that was rolled back to 0.1.0 does.
  const old = await serveWith(async (request) => {
    if (request.path.endsWith('/narrow')) {
      return { status: 404, body: { error: { code: 'not_found', message: 'there is no such route' } } };
    }
    const answer = await send(fleet.url, request);
    for (const notice of answer.body?.exceptions ?? []) Object.assign(notice, { only: undefined, state: 'granted' });
    return answer;
  });
  onTestFinished(old.close);
  const enrolment = join(device.holdgateHome, 'enrolment.json');
  device.write(enrolment, JSON.stringify({ ...JSON.parse(device.read(enrolment)), url: old.url }));
  expect(await verdictsOnceGranted(id)).toEqual(['none', 'deny']);
  expect((await device.holdgate(REQUEST)).stderr).toContain('too old to limit an exception');
  expect(await verdictsOnceGranted(await ask('--whole-rule'))).toEqual(['none', 'none']);
});

test.for([
  ['without evidence', 'mode: enforce\nprivacy: { evidence: false }', {}],
  [
    'out of scope',
    'mode: enforce\nscope: { repos: ["github.com/example/*"] }',
    { origin: 'git@github.com:my/own.git' },
  ],
])('%s, the host stays on the device and the grant is still narrow', async ([, head, machine]) => {
  const { fleet, ask, verdictsOnceGranted } = await setUp(head, machine);
  expect(await verdictsOnceGranted(await ask())).toEqual(['none', 'deny']);
  const { items } = await fleet.get('/exceptions');
  expect(items[0].only).toMatchObject([{ kind: 'host', text: null }]);
  expect(JSON.stringify([items, await fleet.records()])).not.toContain('docs.example.org');
});
