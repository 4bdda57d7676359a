import { describe, expect, test } from 'vitest';
import { rolloutTallies } from '../../worker/store/tables.ts';
import { failureOf, health, times } from './client.ts';
import { clockedFleet, DATABASES, HOUR, MINUTE, percents } from './clocked.ts';

const enrolMany = (fleet, size, team?) => Promise.all(times(size, () => fleet.enrol(team)));

async function onCandidate(devices) {
  const polls = await Promise.all(devices.map((device) => device.poll()));
  return devices.filter((_, index) => polls[index].body.variant === 'candidate');
}

/** Each device reports a hundred calls under the variant that it has. */
async function work(fleet, devices, serial, onTheCandidate = {}) {
  for (const device of devices) {
    const { variant } = (await device.poll()).body;
    await device.push([
      fleet.counts({ serial, variant, allowed: 100, ...(variant === 'candidate' && onTheCandidate) }),
    ]);
  }
}

describe.each(Object.keys(DATABASES))('on %s', (database) => {
  test('a rollout advances on time and evidence, halts itself, and clears up', async () => {
    const fleet = await clockedFleet(database);
    const devices = [...(await enrolMany(fleet, 2, 'infra')), ...(await enrolMany(fleet, 8))];
    const serial = await fleet.start({ stages: [{ team: 'infra' }, ...percents(50, 100)], min_devices: 3 });
    const read = () => fleet.get(`/rollouts/${serial}`);
    const first = await onCandidate(devices);
    expect(first).toHaveLength(3);
    expect(first).toEqual(expect.arrayContaining(devices.slice(0, 2)));

    await fleet.after(2 * HOUR);
    expect(await read()).toMatchObject({
      stage: 0,
      waiting_for: [expect.stringContaining('0 of the 2 needed'), expect.stringContaining('No device on stable')],
    });
    await work(fleet, devices, serial);
    await fleet.after(MINUTE);
    expect(await read()).toMatchObject({ stage: 1, stage_devices: 5 });
    const second = await onCandidate(devices);
    expect(second).toHaveLength(5);
    expect(second).toEqual(expect.arrayContaining(first));
    await fleet.after(59 * MINUTE);
    expect(await read()).toMatchObject({ stage: 1, waiting_for: [expect.stringContaining('lasts until')] });

    const etag = (await first[0].poll()).headers.get('etag');
    await work(fleet, devices, serial, { errors: 10 });
    await fleet.after(MINUTE);
    expect(await read()).toMatchObject({
      state: 'halted',
      halt: { by: 'holdgate', reason: expect.stringMatching(/^5 of 5 devices .* errors, against 0 of 7/) },
      evidence: { verdict: 'worse', candidate: { errors: { count: 50 } } },
    });
    expect((await first[0].poll(etag)).body.variant).toBe('stable');
    await fleet.after(MINUTE);
    expect(await fleet.events('rollout.halted')).toMatchObject([{ data: { serial, stage: 1 } }]);
    expect(await fleet.actions('rollout.halt')).toHaveLength(1);
    expect(await fleet.db.select().from(rolloutTallies)).toEqual([]);
  });

  test('of two who publish or advance at once, one does, and a new release replaces the rollout', async () => {
    const fleet = await clockedFleet(database);
    const devices = await enrolMany(fleet, 4);
    const rivals = await Promise.all(
      [20, 30].map(async (percent) => {
        const { stable } = await fleet.nextRelease();
        const fields = { serial: 1, candidate: { ...stable, contact: `${percent}` } };
        return { percent, ...(await fleet.rollOut({ stages: percents(percent, 60, 100) }, fields)) };
      }),
    );
    expect(rivals.map(({ status }) => status).sort()).toEqual([201, 409]);
    const { percent } = rivals.find(({ status }) => status === 201);
    expect((await fleet.get('/rollouts')).items).toMatchObject([{ stages: percents(percent, 60, 100) }]);

    const advances = await Promise.all(times(2, () => fleet.admin('POST', '/rollouts/1/advance', { from: 0 })));
    expect(advances.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await fleet.get('/rollouts/1')).stage).toBe(1);

    await fleet.publish(await fleet.nextRelease());
    expect((await fleet.get('/rollouts/1')).state).toBe('replaced');
    expect(await onCandidate(devices)).toEqual([]);
    expect(failureOf(await fleet.admin('POST', '/rollouts/1/halt', {}))).toBe('409 state_conflict');
    expect(failureOf(await fleet.admin('GET', '/rollouts/2'))).toBe('404 not_found');
    expect(await fleet.actions('release.publish')).toHaveLength(2);
  });
});

test('cohorts only grow, have the size shown, and differ from one rollout to the next', async () => {
  const fleet = await clockedFleet();
  const devices = [...(await enrolMany(fleet, 80)), ...(await enrolMany(fleet, 20, 'web'))];
  const firsts = [];
  for (let round = 0; round < 3; round++) {
    const serial = await fleet.start({ stages: [...percents(1, 30), { team: 'web' }, ...percents(35, 80, 100)] });
    let cohort = await onCandidate(devices);
    firsts.push(cohort.map(({ id }) => id).join());
    const sizes = [cohort.length];
    for (let from = 0; from < 5; from++) {
      const { body } = await fleet.admin('POST', `/rollouts/${serial}/advance`, { from });
      const wider = await onCandidate(devices);
      expect(cohort.filter((device) => !wider.includes(device))).toEqual([]);
      expect(body.stage_devices).toBe(wider.length);
      cohort = wider;
      sizes.push(wider.length);
    }
    expect(sizes).toEqual([10, 30, expect.any(Number), expect.any(Number), 80, 100]);
  }
  expect(new Set(firsts).size).toBe(3);
});

test('a complete rollout reaches devices that join later, and can still be halted', async () => {
  const fleet = await clockedFleet();
  const serial = await fleet.start({ stages: percents(100) });
  const advance = () => fleet.admin('POST', `/rollouts/${serial}/advance`, { from: 0 });
  expect((await advance()).body.state).toBe('complete');
  const late = await enrolMany(fleet, 3);
  expect(await onCandidate(late)).toEqual(late);

  for (const reason of ['It breaks the build.', 'Again']) {
    const { body } = await fleet.admin('POST', `/rollouts/${serial}/halt`, { reason });
    expect(body.halt).toEqual({ by: 'HOLDGATE_ADMIN_TOKEN', reason: 'It breaks the build.' });
  }
  expect(await onCandidate(late)).toEqual([]);
  expect(await fleet.events('rollout.halted')).toHaveLength(1);
  expect(failureOf(await advance())).toBe('409 state_conflict');
});

test('counts that are sent twice, or are of another release, are no further evidence', async () => {
  const fleet = await clockedFleet();
  const device = await fleet.enrol();
  await fleet.start({ stages: percents(100) });
  const serial = await fleet.start({ stages: percents(100) });
  const batch = [serial, serial - 1].map((one) => fleet.counts({ serial: one, variant: 'candidate', refused: 7 }));
  await device.push(batch);
  await device.push(batch);
  expect((await fleet.get(`/rollouts/${serial}`)).evidence.candidate).toMatchObject({ devices: 1, calls: 7 });
});

test.for([
  [{ stages: percents(10, 50) }, 'must be 100'],
  [{ stages: [] }, 'must be 100'],
  [{ stages: percents(50, 10, 100) }, 'above the one before'],
  [{ stages: percents(0, 100) }, 'above 0'],
  [{ stages: [{ team: 'infar' }, { percent: 100 }] }, 'no device of team infar'],
  [undefined, 'has a candidate'],
])('a bad plan publishes nothing (%#)', async ([plan, message]) => {
  const fleet = await clockedFleet();
  expect((await fleet.rollOut(plan)).body.error.message).toContain(message);
  expect((await fleet.get('/fleet')).serial).toBe(0);
});

test('readiness counts the active devices that are too old for a level', async () => {
  const fleet = await clockedFleet();
  const devices = await enrolMany(fleet, 4);
  for (const [index, level] of [1, 1, 2].entries())
    await devices[index].call('PUT', '/device/health', { ...health, level });
  await devices[0].call('DELETE', '/device');
  expect(await fleet.get('/readiness?level=2')).toEqual({ devices: 3, too_old: 1, unknown: 1 });
});
