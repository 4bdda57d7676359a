// Events from the real server's own schedule, on each runtime, to a real receiver.
import { createHmac, randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { sign } from '../../schema/signing.ts';
import { RUNTIMES } from '../support/servers.ts';
import { keys } from './client.ts';
import { liftablePolicy, percents } from './clocked.ts';
import { useReceiver } from './receiver.ts';
import { scheduledServer } from './scheduled.ts';

test.each(RUNTIMES)('on %s, a request and a halt reach the webhook, signed and in order', async (runtime) => {
  const [hook, secret] = [await useReceiver(), randomBytes(32)];
  const api = await scheduledServer(runtime, {
    HOLDGATE_WEBHOOK_URL: hook.url,
    HOLDGATE_WEBHOOK_SECRET: `whsec_${secret.toString('base64')}`,
  });
  await api.init();
  await api.publish(await api.nextRelease({ stable: liftablePolicy }));
  const device = await api.enrol(undefined, { owner: 'al@example.com', hostname: 'als-mac' });
  const asked = await device.call('POST', '/device/exceptions', { rule: 'r', reason: 'Incident 7', seconds: 60 });
  const release = await api.nextRelease({ stable: liftablePolicy, candidate: { ...liftablePolicy, contact: 'new' } });
  const rollout = { stages: percents(50, 100) };
  await api.admin('POST', '/releases', { ...(await sign('release', release, keys)), rollout });
  await api.admin('POST', '/rollouts/2/halt', { reason: 'Too soon.' });

  await api.runJobs();
  await expect
    .poll(() => hook.accepted.map(({ body }) => body), { timeout: 30_000 })
    .toMatchObject([
      {
        type: 'exception.requested',
        text: expect.stringMatching(/^\[self-declared\] al@example.com on als-mac asks to lift r .*Incident 7/),
        data: { id: asked.body.id, device: device.id },
      },
      { type: 'rollout.halted', text: expect.stringMatching(/release 2 was halted.*Too soon/) },
    ]);
  for (const { headers, raw } of hook.accepted) {
    const mac = createHmac('sha256', secret).update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${raw}`);
    expect(headers['webhook-signature']).toBe(`v1,${mac.digest('base64')}`);
  }
});
