// Every page gives a device the same standing.
import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { policy } from '../../schema/release-fixture.ts';
import { signedIn } from '../../support/visitor.ts';
import { health } from '../client.ts';
import { clockedFleet, HOUR } from '../clocked.ts';

test.for(['sqlite', 'd1'])('on %s, a device waits, is observed, and is never called protected', async (database) => {
  const api = await clockedFleet(database);
  await api.publish(await api.nextRelease({ stable: { ...policy, mode: 'observe' } }));
  const device = await api.enrol();
  const [{ id }] = (await api.get('/devices')).items;
  async function expectAfter(agent, standing, problems = []) {
    await device.call('PUT', '/device/health', { ...health, agents: [{ ...health.agents[0], ...agent }] });
    expect(await api.get(`/devices/${id}`)).toMatchObject({ standing: standing.toLowerCase(), problems });
    const visitor = await signedIn(api);
    const texts = await Promise.all(
      ['/', '/devices', `/devices/${id}`].map(async (path) => (await visitor.get(path)).text),
    );
    const [overview, list, page] = texts;
    expect(overview).toContain(`${standing}1`);
    // The list's menu, above the table, offers every standing.
    for (const text of [overview, list.slice(list.indexOf('Last seen')), page]) {
      expect(text).toContain(standing);
      expect(text).not.toMatch(/protected/i);
    }
  }

  await expectAfter({}, 'Waiting');
  api.clock.now += 8 * 24 * HOUR;
  await expectAfter({}, 'Stale', ['not_firing']);
  const now = timestamp(api.clock.now);
  await expectAfter({ wired_at: now }, 'Waiting');
  await expectAfter({ last_event_at: now }, 'Observed');
  await expectAfter({ last_event_at: now, missed_session: true }, 'Unhooked', ['not_firing']);
});
