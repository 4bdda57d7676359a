// What every version so far left on disk opens whole in this one.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/d1';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readAdmin } from '../../relay/admin/session.ts';
import { readKey } from '../../relay/admin/signing-key.ts';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { homeAt } from '../../relay/host/home.ts';
import { readEnrolment, trustOf } from '../../relay/policy/enrolment.ts';
import { readUserPolicy } from '../../relay/policy/user-policy.ts';
import { openRelease } from '../../schema/release.ts';
import { sign } from '../../schema/signing.ts';
import { readMigrations } from '../../scripts/migrations.ts';
import { app } from '../../worker/app.ts';
import { openSqlite, toDatabase } from '../../worker/runtimes/sqlite.ts';
import { skewedClock } from '../faults/chaos.ts';
import { useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { startMiniflare } from '../support/servers.ts';
import { clientFor, reject, scratchDir } from '../worker/client.ts';
import { valuesOf } from './homes.ts';
import { readSets } from './sets.ts';
import { restore, statementsOf } from './sql-dump.ts';

const RESTORED = {
  async d1(dump) {
    const { d1, stop } = await startMiniflare(scratchDir(), 0, {}, { restore: statementsOf(dump) });
    onTestFinished(stop);
    return drizzle(d1);
  },
  async sqlite(dump) {
    const file = join(scratchDir(), 'fleet.db');
    restore(file, dump);
    const sqlite = openSqlite(file, readMigrations());
    onTestFinished(() => sqlite.close());
    return toDatabase(sqlite);
  },
};

describe.for(readSets())('of version $version', ({ folder, text, json, at, url, adminToken }) => {
  const [admin, device] = [homeAt(join(folder, 'admin')), homeAt(join(folder, 'device'))];
  const readings = json('readings.json');

  test('the enrolment, the release and the compiled policy are read with nothing dropped', async () => {
    const enrolment = readEnrolment(device);
    expect(enrolment).toMatchObject(json('device/enrolment.json'));
    const envelope = json('device/release.json').release;
    expect(await openRelease(envelope, trustOf(enrolment))).toMatchObject({ release: JSON.parse(envelope.payload) });
    expect(readUserPolicy(device)).toMatchObject(json('device/user-policy.json'));
  });

  test('the policy file compiles to what was published', () => {
    const { stable } = JSON.parse(json('device/release.json').release.payload);
    expect(compilePolicy(text('policy.yaml'), 'policy.yaml').policy).toMatchObject(stable);
  });

  test.for(Object.keys(RESTORED))("the server's database tells the same on %s, and its keys work", async (kind) => {
    const services = {
      ...{ db: await RESTORED[kind](text('d1.sql')), variables: { HOLDGATE_ADMIN_TOKEN: adminToken } },
      ...{ clock: () => at, databaseBytes: async () => 0 },
    };
    const api = clientFor({ url, adminToken: readAdmin(admin).token }, (to, init) => app.request(to, init, services));
    for (const [path, answer] of Object.entries(readings.server))
      expect(await api.get(path), path).toMatchObject(answer);

    const { token, serial } = readEnrolment(device);
    expect((await api.call(token, 'POST', '/device/records', { records: [reject()] })).body.stored).toBe(1);
    await api.admin('POST', `/rollouts/${serial}/halt`, {});
    const release = await sign('release', await api.nextRelease(), readKey(admin));
    expect((await api.admin('POST', '/releases', release)).status).toBe(201);
  });

  test("a device's home tells the same, and goes on enforcing", async () => {
    const machine = useMachine();
    const here = (stored) => stored.replaceAll('/SCRATCH', machine.root);
    for (const name of readdirSync(device.root)) {
      machine.write(join(machine.holdgateHome, name), here(text(`device/${name}`)));
    }
    restore(join(machine.holdgateHome, 'relay.db'), here(text('relay.sql')));
    const clock = skewedClock(machine.root);
    Object.assign(machine.env, clock.env, { HOLDGATE_NO_RELAY: '1' });
    clock.set(at - Date.now());

    for (const [command, output] of Object.entries(readings.device)) {
      const now = await machine.must([...command.split(' '), '--json']);
      expect(valuesOf(now), command).toMatchObject(valuesOf(here(output)));
    }
    expect((await machine.status()).outbox).toMatchObject(readings.outbox);
    await machine.must(['install']);
    // Past the launcher, which keeps the skewed clock's settings from Node.
    const argv = [process.execPath, join(DIST, 'holdgate.js'), 'hook'];
    expect((await machine.shell('deploy', { argv })).verdict).toBe('none');
    expect((await machine.shell('touch c')).stdout).toContain('no-touch');
  });
});
