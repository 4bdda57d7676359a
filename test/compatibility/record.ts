// `npm run fixtures`: records this version's files and messages from a real run, as test/fixtures/formats/VERSION.
import { globSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import manifest from '../../package.json' with { type: 'json' };
import { fullPolicy } from '../bench/workload.ts';
import { apiOf } from '../support/api.ts';
import { createMachine, type Machine } from '../support/machine.ts';
import { startServer } from '../support/servers.ts';
import { disguise, filesOf, pretty, readEach } from './homes.ts';
import { FLEET_POLICY, journey } from './journey.ts';
import { send, serveWith } from './proxy.ts';
import { recordGoverned } from './record-governed.ts';
import { SETS_FOLDER } from './sets.ts';
import { dump } from './sql-dump.ts';

const SERVER_READINGS =
  '/fleet /devices /records /releases /releases/1 /releases/2 /rollouts /backtests /exceptions /tokens /invites /audit /stats /rules /roster';
const DEVICE_READINGS = ['rejects', 'journal', 'task list --all', 'reserve --list', 'marker list', 'mail list'];

/** Fills what the journey leaves empty, and leaves records in the outbox. */
async function fillTheRest(admin: Machine, device: Machine) {
  await admin.must(['fleet', 'token', 'create', 'ci', '--role', 'viewer']);
  await admin.must(['fleet', 'roster', admin.write('roster.txt', 'dev@example.com\nzoe@example.com\n')]);
  await device.use(fullPolicy());
  device.write('.holdgate.yaml', 'version: 1\nmode: enforce\n');
  await device.must(['trust']);
  await device.must(['task', 'start', 'Fix the retries']);
  await device.must(['task', 'gotcha', 'The job has a key of its own.']);
  await device.must(['reserve', 'README.md']);
  await device.must(['marker', 'create', 'halfway']);
  await device.shell('touch b');
}

async function record(admin: Machine, device: Machine) {
  const dir = join(admin.root, 'server');
  const server = await startServer('workerd', { dir });
  const exchanges = [];
  const proxy = await serveWith(async (request) => {
    const exchange = { at: Date.now(), request, answer: await send(server.url, request) };
    exchanges.push(exchange);
    return exchange.answer;
  });
  try {
    admin.env.HOLDGATE_ADMIN_TOKEN = server.adminToken;
    disguise(device);
    const { invite } = await journey(proxy.url, admin, device);
    await fillTheRest(admin, device);
    const readings = {
      server: await readEach(SERVER_READINGS.split(' '), (path) => apiOf(server)('GET', path)),
      device: await readEach(DEVICE_READINGS, (command) => device.must([...command.split(' '), '--json'])),
      status: await device.status(),
    };
    await server.stop();
    const d1 = globSync('d1/**/*.sqlite', { cwd: dir }).find((file) => !file.endsWith('metadata.sqlite'));
    return [
      ['run.json', pretty({ at: Date.now(), url: proxy.url, adminToken: server.adminToken, invite })],
      ['exchanges.json', pretty(exchanges)],
      ['readings.json', pretty({ ...readings, status: undefined, outbox: readings.status.outbox })],
      ['policy.yaml', FLEET_POLICY],
      ['d1.sql', dump(join(dir, d1))],
      ['relay.sql', dump(join(device.holdgateHome, 'relay.db'))],
      ...filesOf('admin', admin),
      ...filesOf('device', device),
    ];
  } finally {
    proxy.close();
    await server.stop();
  }
}

const [admin, device] = [createMachine({ user: 'admin' }), createMachine()];
try {
  const files = (await record(admin, device)).map(([name, text]) => [name, text.replaceAll(device.root, '/SCRATCH')]);
  files.push(...(await recordGoverned()));
  for (const [name, content] of files) {
    const text = String(name.endsWith('.gz') ? gunzipSync(content) : content);
    const leak = [`${homedir()}/`, process.cwd(), `"${hostname()}"`].find((own) => text.includes(own));
    if (leak) throw new Error(`${name} would give away ${leak}`);
  }
  const folder = join(SETS_FOLDER, manifest.version);
  rmSync(folder, { recursive: true, force: true });
  for (const [name, text] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  console.log(`Wrote ${files.length} files to ${folder}.`);
} finally {
  admin.close();
  device.close();
}
