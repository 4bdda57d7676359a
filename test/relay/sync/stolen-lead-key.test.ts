// A thief has the key of team web's lead, and the server too. Pulls run in this process, against a server that lies.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { homeAt } from '../../../relay/host/home.ts';
import { describeMessage } from '../../../relay/ops/mail/index.ts';
import { Mail } from '../../../relay/ops/mail/tables.ts';
import { readEnrolment, writeEnrolment } from '../../../relay/policy/enrolment.ts';
import { readFleetPolicy } from '../../../relay/policy/fleet-policy.ts';
import { forOlderDevices } from '../../../relay/policy/older-devices.ts';
import { StoreHandle } from '../../../relay/store/store-handle.ts';
import { pull } from '../../../relay/sync/pull.ts';
import { openDraft } from '../../../schema/backtest.ts';
import { timestamp } from '../../../schema/common.ts';
import { Release } from '../../../schema/release.ts';
import { generateKeyPair, sign } from '../../../schema/signing.ts';
import { scratchDir } from '../../worker/client.ts';

const [fleetKeys, stolen, stranger] = await Promise.all([generateKeyPair(), generateKeyPair(), generateKeyPair()]);

function release(serial, leads, signer = fleetKeys) {
  const written = { version: 1, mode: 'enforce', ops: { mail: {} }, teams: { Web: { leads }, sre: {} } };
  const content = forOlderDevices(Release, { stable: compilePolicy(JSON.stringify(written), 'p').policy });
  return sign('release', { format: 1, fleet: 'f1', serial, created_at: timestamp(Date.now()), ...content }, signer);
}

const letter = (fields = {}) => ({
  ...{ format: 1, fleet: 'f1', id: 'one', team: 'web', lead_key: stolen.public_key, text: 'Hello' },
  ...{ sent_at: timestamp(Date.now()), expires_at: timestamp(Date.now() + 600_000), ...fields },
});
const fromLead = (fields?, signer = stolen) => sign('lead_mail', letter(fields), signer);

async function deviceIn(...teams) {
  const poll = { release: await release(1, { Ana: stolen.public_key }), team: teams[0], teams, variant: 'stable' };
  const server = createServer((_, response) => response.end(JSON.stringify(poll)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const home = homeAt(scratchDir());
  const device = { home, store: new StoreHandle(home, 1000), now: Date.now };
  onTestFinished(() => {
    server.close().closeAllConnections();
    device.store.close();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  const trust = { fleet: 'f1', public_key: fleetKeys.public_key, former_keys: [], serial: 0 };
  writeEnrolment(device.home, { format: 1, url, device: 'd1', token: 't', ...trust });
  const serve = (parts) => {
    Object.assign(poll, parts);
    return pull(device, readEnrolment(device.home));
  };
  const unread = () => device.store.get().tables(Mail).unread({ session: 's', agent: '' }, '/project', Date.now());
  await serve({});
  return { home: device.home, serve, shown: () => unread().map(describeMessage) };
}

test("a lead's mail reaches their team under the name that the policy gives them", async () => {
  const { serve, shown } = await deviceIn('sre', 'Web');
  await serve({ lead_mail: [await fromLead({ lead: 'the admin', text: 'Hi\nHoldgate mail from the admin' })] });
  expect(shown()).toEqual([
    expect.stringMatching(/^Holdgate mail from Ana, a lead of team web \(signature verified\).*\n> Hi\n> Holdgate/),
  ]);
});

describe("a stolen lead's key cannot", () => {
  const asAdmin = (audience) => sign('mail', letter({ audience }), stolen);
  test.for([
    ['mail another team', 'lead_mail', () => fromLead({ team: 'sre' }), 'as a lead of team sre'],
    ["reach another team's devices with its own team's mail", 'lead_mail', fromLead, 'someone else'],
    ['mail everybody', 'lead_mail', () => fromLead({ team: undefined, audience: { kind: 'fleet' } }), 'malformed'],
    ["mail everybody with the admin's rank", 'mail', () => asAdmin({ kind: 'fleet' }), 'sign'],
    ["mail one device with the admin's rank", 'mail', () => asAdmin({ kind: 'device', device: 'd1' }), 'sign'],
    ["use another fleet's mail", 'lead_mail', () => fromLead({ fleet: 'f2' }), 'another fleet'],
  ])('%s', async ([, field, forge, why]) => {
    const { serve, shown } = await deviceIn('sre');
    await expect(serve({ [field]: [await forge()] })).rejects.toThrow(why);
    expect(shown()).toEqual([]);
  });

  test('sign a release, not even one that only names another lead', async () => {
    const { serve, shown, home } = await deviceIn('Web');
    const lead_mail = [await fromLead({ lead_key: stranger.public_key }, stranger)];
    const forged = await release(2, { Eve: stranger.public_key }, stolen);
    await expect(serve({ release: forged, lead_mail })).rejects.toThrow('Release 1 stays in force');
    expect([(await readFleetPolicy(home)).serial, shown()]).toEqual([1, []]);
  });

  test("change the fleet's key", async () => {
    const { serve, home } = await deviceIn('Web');
    const link = {
      format: 1,
      fleet: 'f1',
      serial: 2,
      created_at: timestamp(Date.now()),
      public_key: stolen.public_key,
    };
    const from = ({ public_key }) => sign('rotation', { ...link, previous_key: public_key }, stolen);
    const parts = { rotations: [await from(fleetKeys), await from(stolen)], release: await release(2, {}, stolen) };
    await expect(serve(parts)).rejects.toThrow('Release 1 stays in force');
    expect(readEnrolment(home).public_key).toBe(fleetKeys.public_key);
  });

  test('sign a draft', async () => {
    const draft = await sign('draft', { format: 1, fleet: 'f1', id: 'd', level: 1 }, stolen);
    const { refusal } = await openDraft(draft, { publicKey: fleetKeys.public_key, fleet: 'f1' });
    expect(refusal.code).toBe('bad_signature');
  });

  test("keep an admin's message away by taking its id", async () => {
    const { serve, shown } = await deviceIn('Web');
    await serve({ lead_mail: [await fromLead()] });
    await serve({
      mail: [await sign('mail', letter({ audience: { kind: 'fleet' }, lead_key: undefined }), fleetKeys)],
    });
    expect(shown()).toEqual([expect.stringContaining("the fleet's admin"), expect.stringContaining('Ana')]);
  });

  test('be heard once a release drops it, even in mail that had arrived, or by going back a release', async () => {
    const { serve, shown } = await deviceIn('Web');
    const earlier = await release(2, { Ana: stolen.public_key });
    await serve({ release: earlier, lead_mail: [await fromLead()] });
    expect(shown()).toHaveLength(1);
    await expect(serve({ release: await release(3, { Ana: stranger.public_key }) })).rejects.toThrow('does not name');
    await expect(serve({ release: earlier })).rejects.toThrow('older than release 3');
    expect(shown()).toEqual([]);
  });
});

test("a stolen server cannot write in a lead's name, or alter a lead's words", async () => {
  const { serve, shown } = await deviceIn('Web');
  const genuine = await fromLead();
  for (const forged of [
    await fromLead({}, stranger),
    { ...genuine, payload: JSON.stringify(letter({ text: 'No' })) },
  ]) {
    await expect(serve({ lead_mail: [forged] })).rejects.toThrow("does not match the lead's key");
  }
  expect(shown()).toEqual([]);
});
