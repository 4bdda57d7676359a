// A second fleet for each set, with what the journey's cannot have: sign-ins, signers, sharing, activity and an archive.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DAY_MS } from '../../schema/time.ts';
import { apiOf } from '../support/api.ts';
import { createMachine, type Machine } from '../support/machine.ts';
import { startProvider } from '../support/oidc.ts';
import { openedLink } from '../support/opened-link.ts';
import { startServer } from '../support/servers.ts';
import { disguise, filesOf, filesUnder, preload, pretty, readEach } from './homes.ts';
import { dump } from './sql-dump.ts';

const SERVER_READINGS =
  '/fleet /signers /proposals /releases /sign-ins /devices /records /audit /inventory /findings /activity /activity/totals';
const DEVICE_READINGS = ['history', 'knowledge list', 'mail list'];

const policyFor = (leadKey: string, contact: string) => `version: 1
mode: enforce
contact: "${contact}"
scope: { repos: ["github.com/example/*"] }
rules:
  - { id: no-touch, action: deny, reason: Make files with the editor., match: { run: touch } }
ops: { activity: {}, mail: {}, exit_hold: {}, knowledge: { share: repo } }
teams:
  web: { leads: { Ana: "${leadKey}" } }
`;

async function signIn(machine: Machine, args: string[], confirm) {
  const { link, finished } = await openedLink(machine, args);
  await confirm(link.searchParams.get('code'));
  const { status, stderr } = await finished;
  if (status !== 0) throw new Error(stderr);
}

async function setUp(server, provider, { admin, signer, device, colleague }: Record<string, Machine>) {
  const word = (text: string, pattern: RegExp) => text.match(pattern)[0];
  const approveNewest = async () =>
    signer.must(['policy', 'approve', (await apiOf(server)('GET', '/proposals')).items[0].id, '--yes']);
  const publish = (leadKey: string, contact: string) =>
    admin.must([
      'policy',
      'publish',
      admin.write('holdgate.yaml', policyFor(leadKey, contact)),
      '-m',
      `Ask ${contact}`,
    ]);

  await admin.must(['fleet', 'init', server.url]);
  await publish('A'.repeat(43), '#dev');
  await signIn(signer, ['fleet', 'login', server.url], (code) =>
    provider.confirm(server, provider.add('bo', ['approvers']), code),
  );
  const keyOf = async (machine: Machine) => word(await machine.must(['fleet', 'signers', 'key']), /hgs1_\S+/);
  await admin.must(['fleet', 'signers', 'add', 'Ada', await keyOf(admin)]);
  await admin.must(['fleet', 'signers', 'add', 'Bo', await keyOf(signer), '--threshold', '2']);
  await approveNewest();

  const invite = async (...options: string[]) => (await admin.must(['fleet', 'invite', ...options])).trim();
  await signIn(device, ['join', await invite('--sign-in'), '--install'], (code) =>
    provider.confirm(server, provider.add('ana', ['eng-web']), code),
  );
  await colleague.must(['join', await invite('--team', 'web'), '--install', '--owner', 'cy@example.com']);
  const leadKey = word(await device.must(['mail', 'key']), /[\w-]{43}/);
  await publish(leadKey, '#platform');
  await approveNewest();
  for (const machine of [device, colleague]) await machine.must(['sync']);

  await colleague.shell('cat README.md');
  await colleague.must(['note', 'Webhook retries need an idempotency key.']);
  await colleague.must(['sync']);
  await device.shell('curl https://api.example.com/orders > orders.json');
  await device.shell('touch a');
  await device.call('mcp__github__list_issues', { repo: 'shop' });
  await device.must(['note', 'The queue retries twice.']);
  await device.must(['mail', 'send', '--team', 'web', 'Review before noon.']);
  await device.must(['sync']);

  // These are left waiting: a proposal that lacks an approval, and a call that has not gone up.
  await publish(leadKey, '#guard-rails');
  await device.shell('cat waiting.txt');
}

/** Records are archived when their day has ended, so the server runs once with its clock a day ahead. */
async function archiveRecords(dir: string, variables: object) {
  const NODE_OPTIONS = preload(`const real = Date.now; Date.now = () => real() + ${DAY_MS};`);
  const server = await startServer('node', { dir, variables: { ...variables, NODE_OPTIONS } });
  while (!existsSync(join(dir, 'holdgate.db.archive/records'))) await sleep(200);
  await server.stop();
}

export async function recordGoverned() {
  const machines = Object.fromEntries(
    ['admin', 'signer', 'device', 'colleague'].map((role) => [role, createMachine({ user: 'dev' })]),
  );
  const { admin, signer, device } = machines;
  const provider = await startProvider();
  const variables = { ...provider.variables, HOLDGATE_OIDC_TEAMS: 'web=eng-web' };
  const dir = join(admin.root, 'server');
  let server = await startServer('node', { dir, variables });
  try {
    for (const machine of Object.values(machines)) {
      disguise(machine);
      machine.env.HOLDGATE_NO_RELAY = '1';
    }
    admin.env.HOLDGATE_ADMIN_TOKEN = server.adminToken;
    await setUp(server, provider, machines);
    await server.stop();
    await archiveRecords(dir, variables);

    server = await startServer('node', { dir, variables, port: server.port });
    const readings = {
      server: await readEach(SERVER_READINGS.split(' '), (path) => apiOf(server)('GET', path)),
      device: await readEach(DEVICE_READINGS, (command) => device.must([...command.split(' '), '--json'])),
    };
    await server.stop();
    const bucket = join(dir, 'holdgate.db.archive');
    const texts = [
      ['run.json', pretty({ at: Date.now(), url: server.url, adminToken: server.adminToken, variables })],
      ['readings.json', pretty(readings)],
      ['d1.sql', dump(join(dir, 'holdgate.db'))],
      ['relay.sql', dump(join(device.holdgateHome, 'relay.db'))],
    ];
    return [
      ...texts.map(([name, text]) => [name, text.replaceAll(device.root, '/SCRATCH')]),
      ...filesUnder(bucket).map((key) => [`bucket/${key}`, readFileSync(join(bucket, key))]),
      ...[filesOf('admin', admin), filesOf('signer', signer), filesOf('device', device)].flat(),
    ].map(([name, content]) => [`governed/${name}`, content]);
  } finally {
    await server.stop();
    provider.stop();
    for (const machine of Object.values(machines)) machine.close();
  }
}
