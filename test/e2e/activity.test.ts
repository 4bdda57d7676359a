// From installed hooks to `fleet history`. The commands are only judged.
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';

test('calls reach the fleet through the fallback and the relay: at a sync, at its exit and on leaving', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy('mode: enforce\nops: { activity: {} }'));
  const device = useMachine();
  const noRelay = { env: { HOLDGATE_NO_RELAY: '1' } };
  const joined = await fleet.enrol(device);
  expect(joined).toContain('Every tool call on this machine goes up');
  expect(joined).not.toContain('Allowed calls');
  const arrived = async () => (await fleet.get('/activity')).items.length;

  await device.shell('cat README.md', noRelay);
  expect(await device.must(['status'])).toMatch(/Activity +Every tool call.*Activity +1 call waiting, 0 lost/s);
  expect(await device.must(['status', '--uploads'])).toMatch(/^pending +{"kind":"activity".*"read":\["README.md"]/m);
  expect(await device.must(['sync'])).toContain('Sent the activity of 1 call.');

  await device.must(['relay', 'start']);
  await device.shell('touch README.md');
  await device.call('WebFetch', { url: 'https://docs.example.com/a' });
  await device.must(['relay', 'stop']);
  await expect.poll(arrived, PATIENTLY).toBe(3);

  await device.call('Write', { file_path: 'README.md', content: 'Dear diary' }, noRelay);
  await device.must(['leave']);

  const search = async (...flags) => JSON.parse(await fleet.admin.must(['fleet', 'history', '--json', ...flags])).items;
  expect(await search('--path', 'README.md', '--calls')).toMatchObject([
    { verdict: 'allowed', programs: ['cat'] },
    { verdict: 'denied', rules: ['no-touch'] },
    { verdict: 'allowed', tool: 'Write', written: ['README.md'] },
  ]);
  expect(await search('--host', 'example.com')).toMatchObject([{ session: device.session, calls: 1 }]);
});
