// A fleet with sign-ins, signers, sharing, activity and an archive, as each version left it, goes on in this one.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { skewedClock } from '../faults/chaos.ts';
import { apiOf } from '../support/api.ts';
import { useMachine } from '../support/fixtures.ts';
import { startServer } from '../support/servers.ts';
import { scratchDir } from '../worker/client.ts';
import { valuesOf } from './homes.ts';
import { readSets } from './sets.ts';
import { restore } from './sql-dump.ts';

async function restoreFleet(set) {
  const { at, url, adminToken, variables } = set.json('governed/run.json');
  const dir = scratchDir();
  const clock = skewedClock(dir);
  clock.set(at - Date.now());
  restore(join(dir, 'holdgate.db'), set.text('governed/d1.sql'));
  cpSync(join(set.folder, 'governed/bucket'), join(dir, 'holdgate.db.archive'), { recursive: true });
  const server = await startServer('node', { dir, adminToken, variables: { ...variables, ...clock.env } });
  onTestFinished(server.stop);

  function machineOf(role) {
    const machine = useMachine();
    const here = (stored) => stored.replaceAll('/SCRATCH', machine.root).replaceAll(url, server.url);
    for (const name of readdirSync(join(set.folder, 'governed', role))) {
      machine.write(join(machine.holdgateHome, name), here(set.text(`governed/${role}/${name}`)));
    }
    if (role === 'device') restore(join(machine.holdgateHome, 'relay.db'), here(set.text('governed/relay.sql')));
    Object.assign(machine.env, clock.env, { HOLDGATE_NO_RELAY: '1' });
    return { ...machine, here };
  }
  return { get: (path) => apiOf(server)('GET', path), machineOf };
}

const sets = readSets().filter(({ folder }) => existsSync(join(folder, 'governed')));

describe.for(sets)('the governed fleet of version $version', (set) => {
  test('tells the same, and finishes what was waiting', async () => {
    const { get, machineOf } = await restoreFleet(set);
    const [signer, device] = ['signer', 'device'].map(machineOf);
    const readings = set.json('governed/readings.json');
    for (const [path, answer] of Object.entries(readings.server)) {
      expect(valuesOf(JSON.stringify(await get(path))), path).toMatchObject(valuesOf(JSON.stringify(answer)));
    }
    for (const [command, output] of Object.entries(readings.device)) {
      const now = await device.must([...command.split(' '), '--json']);
      expect(valuesOf(now), command).toMatchObject(valuesOf(device.here(output)));
    }

    // The signer's sign-in and key, and the chain of signers on both machines.
    const [waiting] = (await get('/proposals?state=waiting')).items;
    await signer.must(['policy', 'approve', waiting.id, '--yes']);
    await device.must(['sync']);
    expect((await device.status()).fleet).toMatchObject({ release: { serial: 3 }, refusal: null });

    const sessionsFor = (path) => signer.must(['fleet', 'history', '--path', path, '--calls', '--json']);
    for (const path of ['orders.json', 'waiting.txt'])
      expect(JSON.parse(await sessionsFor(path)).items).toHaveLength(1);
    const sent = await device.must(['mail', 'send', '--team', 'web', '--json', 'The lead has kept her key.']);
    expect(JSON.parse(sent).audience).toEqual({ kind: 'team', team: 'web' });
  });
});
