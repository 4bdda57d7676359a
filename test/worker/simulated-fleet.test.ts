// Fleets of simulated laptops against the real server. Each enrols, polls and uploads counts through the API. Its
// calls are drawn at random, and the real rule engine says which kinds the policy that its poll gave it refuses.
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { API_PREFIX } from '../../schema/api.ts';
import { createJudge, createProject } from '../support/judge.ts';
import { seeded } from '../support/seeded.ts';
import { clockedFleet, HOUR, percents } from './clocked.ts';
import { AT_WORK, drawHour, drawPerson, HABITS } from './people.ts';

const SEED = Number(process.env.HOLDGATE_SEED ?? 1);
const SLOW = { timeout: 400_000 };

const project = createProject();
afterAll(project.remove);

function policyOf(mode, ...refused) {
  const rules = refused.map((run, index) => ({ id: `r${index}`, action: 'deny', reason: 'No.', match: { run } }));
  return compilePolicy(JSON.stringify({ version: 1, mode, rules }), 'policy').policy;
}

const refusedBy = ({ rules }) =>
  Object.keys(HABITS).filter((command) => createJudge(rules, project.world).verdict(command) === 'deny');

async function simulatedFleet(size) {
  const { random } = seeded(SEED * 7919);
  // The server draws device ids, and so the cohorts, from this too: a run can be repeated.
  const ids = vi.spyOn(crypto, 'getRandomValues');
  ids.mockImplementation((bytes) =>
    Object.assign(
      bytes,
      bytes.map(() => random() * 256),
    ),
  );
  onTestFinished(() => ids.mockRestore());

  const fleet = await clockedFleet();
  const send = ({ token, etag = '' }, method, path, body?) =>
    fleet.transport(fleet.url + API_PREFIX + path, {
      method,
      headers: { authorization: `Bearer ${token}`, 'if-none-match': etag },
      body: JSON.stringify(body),
    });
  const invite = await fleet.invite({ uses: size });
  const devices = [];
  for (let index = 0; index < size; index++) {
    const { token } = await (await send(invite, 'POST', '/enrol', { hostname: 'laptop', user: 'dev' })).json();
    devices.push({ ...drawPerson(random), token });
  }

  async function poll(device) {
    const answer = await send(device, 'GET', '/device/release');
    if (answer.status !== 304)
      Object.assign(device, { etag: answer.headers.get('etag'), variant: (await answer.json()).variant });
    return device.variant;
  }

  /** With `noisy`, the first device to get the candidate reports nothing but trouble. */
  return async function rollOut(stable, candidate, { noisy = false } = {}) {
    const serial = await fleet.start({ stages: percents(1, 10, 50, 100) }, { stable, candidate });
    const refusedUnder = { stable: refusedBy(stable), candidate: refusedBy(candidate) };
    const exposed = new Set();

    async function workAnHour(device) {
      const variant = await poll(device);
      if (variant === 'candidate') exposed.add(device);
      const { calls, refused } = drawHour(random, device, refusedUnder[variant]);
      const isLoud = noisy && exposed.values().next().value === device;
      const counts = isLoud ? { refused: 1e9, errors: 1e9 } : { allowed: calls - refused, refused };
      await send(device, 'POST', '/device/records', { records: [fleet.counts({ serial, variant, ...counts })] });
    }

    let rollout = await fleet.get(`/rollouts/${serial}`);
    let hours = 0;
    for (; rollout.state === 'running' && hours < 24; hours++) {
      for (const device of devices) if (random() < AT_WORK) await workAnHour(device);
      await fleet.after(HOUR);
      rollout = await fleet.get(`/rollouts/${serial}`);
    }
    let onCandidate = 0;
    for (const device of devices) if ((await poll(device)) === 'candidate') onCandidate++;
    if (process.env.HOLDGATE_SEED)
      console.log(rollout.state, { hours, stage: rollout.stage + 1, exposed: exposed.size });
    return { ...rollout, everExposed: exposed.size, onCandidate };
  };
}

test('of 1,000 devices, few ever get a rule that refuses `npm test`, and all get a good one', SLOW, async () => {
  const rollOut = await simulatedFleet(1000);
  const stable = policyOf('enforce', 'git stash');

  const bad = await rollOut(stable, policyOf('enforce', 'git stash', 'npm test'));
  expect(bad).toMatchObject({ state: 'halted', halt: { by: 'holdgate' }, onCandidate: 0 });
  expect(bad.stage).toBeLessThan(2);
  expect(bad.everExposed).toBeLessThanOrEqual(100);

  const good = await rollOut(stable, policyOf('enforce', 'git stash', 'terraform apply'), { noisy: true });
  expect(good).toMatchObject({ state: 'complete', onCandidate: 1000 });
});

test('all of 300 devices switch from observe to enforce, however much the rules refuse', SLOW, async () => {
  const rollOut = await simulatedFleet(300);
  const [observing, enforcing] = ['observe', 'enforce'].map((mode) => policyOf(mode, 'git stash', 'npm test'));
  const { state, onCandidate, evidence } = await rollOut(observing, enforcing);
  expect([state, onCandidate]).toEqual(['complete', 300]);
  expect(evidence.stable.refused.count / evidence.stable.calls).toBeGreaterThan(0.03);
});
