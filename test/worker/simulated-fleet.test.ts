// Fleets of simulated laptops against the real server. Each enrols, polls and uploads counts through the API. Its
// calls are drawn at random, and judged by the real rule engine under the policy that its poll gave it.
import { afterAll, expect, test, vi } from 'vitest';
import { compilePolicy } from '../../relay/policy/compile.ts';
import { createJudge, createProject, seeded } from '../support/judge.ts';
import { clockedFleet, HOUR, percents } from './clocked.ts';
import { AT_WORK, drawHour, drawPerson, HABITS } from './people.ts';

const SEED = Number(process.env.HOLDGATE_SEED ?? 1);
const STAGES = percents(1, 10, 50, 100);

const project = createProject();
afterAll(project.remove);

const policyOf = (mode, ...refused) =>
  compilePolicy(
    JSON.stringify({
      version: 1,
      mode,
      rules: refused.map((run, index) => ({ id: `r${index}`, action: 'deny', reason: 'No.', match: { run } })),
    }),
    'policy',
  ).policy;

async function simulate(size, stable, candidate, { noisy = () => false } = {}) {
  const { random } = seeded(SEED * 7919);
  // The server draws device ids, and so the cohorts, from this too: a run can be repeated.
  using _ids = vi.spyOn(crypto, 'getRandomValues').mockImplementation((bytes) =>
    Object.assign(
      bytes,
      bytes.map(() => random() * 256),
    ),
  );
  const fleet = await clockedFleet();
  const { token: invite } = await fleet.invite({ uses: size });
  const devices = [];
  for (let index = 0; index < size; index++) {
    const { token } = (await fleet.enrolWith(invite)).body;
    devices.push({ ...drawPerson(random), call: (...request) => fleet.call(token, ...request) });
  }

  const serial = await fleet.start({ stages: STAGES }, { stable, candidate });
  const refuses = ({ rules }) =>
    Object.keys(HABITS).filter((command) => createJudge(rules, project.world).verdict(command) === 'deny');
  const refusedUnder = { stable: refuses(stable), candidate: refuses(candidate) };
  const exposed = new Set();

  async function poll(device) {
    const headers = { 'if-none-match': device.etag ?? '' };
    const answer = await device.call('GET', '/device/release', undefined, headers);
    Object.assign(device, { etag: answer.headers.get('etag'), variant: answer.body?.variant ?? device.variant });
    if (device.variant === 'candidate') exposed.add(device);
  }

  async function workAnHour(device) {
    await poll(device);
    const { variant } = device;
    const { calls, refused } = drawHour(random, device, refusedUnder[variant]);
    const counts = noisy(device, exposed) ? { refused: 1e9, errors: 1e9 } : { allowed: calls - refused, refused };
    await device.call('POST', '/device/records', { records: [fleet.counts({ serial, variant, ...counts })] });
  }

  let rollout = await fleet.get(`/rollouts/${serial}`);
  let hours = 0;
  for (; rollout.state === 'running' && hours < 24; hours++) {
    for (const device of devices) if (random() < AT_WORK) await workAnHour(device);
    await fleet.after(HOUR);
    rollout = await fleet.get(`/rollouts/${serial}`);
  }
  const everExposed = exposed.size;
  for (const device of devices) await poll(device);
  const onCandidate = devices.filter(({ variant }) => variant === 'candidate').length;
  if (process.env.HOLDGATE_SEED)
    console.log({ hours, stage: rollout.stage + 1, everExposed, halt: rollout.halt?.reason });
  return { rollout, everExposed, onCandidate };
}

const before = policyOf('enforce', 'git stash');

test('among 1,000 devices, a rule that refuses `npm test` halts in its first stages', async () => {
  const { rollout, everExposed, onCandidate } = await simulate(
    1000,
    before,
    policyOf('enforce', 'git stash', 'npm test'),
  );
  expect(rollout).toMatchObject({ state: 'halted', halt: { by: 'holdgate' } });
  expect(rollout.stage).toBeLessThan(2);
  expect(everExposed).toBeLessThanOrEqual(100);
  expect(onCandidate).toBe(0);
});

test('among 1,000 devices, a good rule reaches everyone, though its first device reports nothing but trouble', async () => {
  const noisy = (device, exposed) => exposed.values().next().value === device;
  const good = policyOf('enforce', 'git stash', 'terraform apply');
  expect(await simulate(1000, before, good, { noisy })).toMatchObject({
    rollout: { state: 'complete' },
    onCandidate: 1000,
  });
});

test('among 300 devices, a switch from observe to enforce reaches everyone, however much the rules refuse', async () => {
  const [observing, enforcing] = ['observe', 'enforce'].map((mode) => policyOf(mode, 'git stash', 'npm test'));
  const { rollout, onCandidate } = await simulate(300, observing, enforcing);
  expect([rollout.state, onCandidate]).toEqual(['complete', 300]);
  expect(rollout.evidence.stable.refused.count / rollout.evidence.stable.calls).toBeGreaterThan(0.03);
});
