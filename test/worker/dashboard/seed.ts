// A fleet with one of everything, in which every text that a device or a person chooses is hostile.
import * as v from 'valibot';
import { expect } from 'vitest';
import { randomHex, timePrefixedId } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import { Ops } from '../../../schema/ops.ts';
import { approve, hashOfPayload } from '../../../schema/signers.ts';
import { generateKeyPair, sign, signText } from '../../../schema/signing.ts';
import { policy } from '../../schema/release-fixture.ts';
import { batchOf, toolCall } from '../activity-batches.ts';
import { health, keys, record, reject } from '../client.ts';

export const HOSTILE = `"'><img src=x onerror=alert(1)></title>&amp;\u202e/../?#`;

export const RULE = {
  id: 'frozen',
  action: 'deny',
  reason: 'Applied migrations never change.',
  instead: HOSTILE,
  match: { write: ['migrations/**'] },
  exceptions: { max: '4h', by: 'approver' },
};

export const SHARING = v.parse(Ops, { knowledge: { share: 'repo' } });

export async function created(call) {
  const { status, body } = await call;
  expect(status, body?.error?.message).toBeLessThan(300);
  return body;
}

export const newToken = (api, role, fields = {}) =>
  created(api.admin('POST', '/tokens', { name: `${role} ${randomHex(4)}`, role, ...fields }));

export const askException = (device) =>
  created(device.call('POST', '/device/exceptions', { rule: RULE.id, reason: HOSTILE }));

/** Needs a policy with `SHARING`. */
export async function shareFinding(device, teams = []) {
  const post = {
    key: randomHex(8),
    source: 'note',
    text: HOSTILE + randomHex(8),
    written_at: timestamp(Date.now()),
    teams,
  };
  const { findings } = await created(device.call('POST', '/device/findings', { repo: HOSTILE, posts: [post] }));
  return findings.find(({ key }) => key === post.key);
}

export async function startRollout(api, ops = {}) {
  const stable = { ...policy, rules: [RULE], ops };
  const provenance = { message: HOSTILE, publisher: HOSTILE };
  const release = await api.nextRelease({ level: 2, stable, candidate: { ...stable, contact: HOSTILE }, provenance });
  const rollout = { stages: [{ team: 'red' }, { percent: 100 }] };
  return created(api.admin('POST', '/releases', { ...(await sign('release', release, keys)), rollout }));
}

/** The request that proposes Ana, Bo and Cy as the first signers. */
async function firstSigners(api, threshold = 2) {
  const pairs = { Ana: await generateKeyPair(), Bo: await generateKeyPair(), Cy: await generateKeyPair() };
  const { id, serial } = await api.get('/fleet');
  const inForce = serial > 0 && (await api.get(`/releases/${serial}`)).release;
  const payload = JSON.stringify({
    ...{ format: 1, fleet: id, version: 1, previous: null, threshold, fleet_key: keys.public_key },
    signers: Object.entries(pairs).map(([name, { public_key }]) => ({ name, key: public_key })),
    release: inForce ? { serial, sha256: await hashOfPayload(inForce.payload) } : null,
    created_at: timestamp(Date.now()),
  });
  const request = { kind: 'signers', payload, fleet_signature: (await signText('signers', payload, keys)).signature };
  return { pairs, request };
}

/** Makes them the fleet's signers. Ana approves whatever `propose` is given. */
export async function nameSigners(api, threshold = 2) {
  const { pairs, request } = await firstSigners(api, threshold);
  const approvalBy = async (name, { kind, payload }) => ({
    approval: await approve({ type: kind, payload }, (await api.get('/fleet')).signers, pairs[name]),
  });
  const send = async (asked) =>
    created(api.admin('POST', '/proposals', { ...asked, ...(await approvalBy('Ana', asked)) }));
  const approveAs = async (name, proposal) =>
    created(api.admin('POST', `/proposals/${proposal.id}/approvals`, await approvalBy(name, proposal)));
  const first = await send(request);
  if (threshold > 1) await approveAs('Bo', first);
  return { approveAs, propose: (release) => send({ kind: 'release', payload: JSON.stringify(release) }) };
}

async function runBacktest(api, device) {
  const now = Date.now();
  const { id: fleet } = await api.get('/fleet');
  const times = { since: timestamp(now), expires_at: timestamp(now + 3_600_000) };
  const draft = { format: 1, fleet, id: timePrefixedId(now), level: 1, ...times, policy };
  await created(api.admin('POST', '/backtests', await sign('draft', draft, keys)));
  const counts = { newly_refused: 3, newly_passed: 1 };
  const answer = { calls: 90, ...counts, rules: [{ rule: HOSTILE, ...counts }] };
  await created(device.call('PUT', `/device/backtests/${draft.id}`, answer));
}

export async function seed(api) {
  await created(api.publish(await api.nextRelease({ stable: { ...policy, rules: [RULE] } })));
  const device = await api.enrol('red', { hostname: HOSTILE, user: HOSTILE, owner: HOSTILE });
  const { serial } = await startRollout(api, SHARING);
  const ts = timestamp(Date.now());
  const report = {
    ...health,
    ...{ version: HOSTILE, platform: HOSTILE, refusal: { code: HOSTILE, message: HOSTILE } },
    agents: [{ name: HOSTILE, wired: true, last_event_at: ts }],
    op_failures: [{ op: HOSTILE, count: 1, last_at: ts }],
    inventory: { digest: 'a', items: [{ kind: 'mcp_server', name: 'github' }] },
  };
  await created(device.call('PUT', '/device/health', report));

  const header = { ts, session: HOSTILE, agent: HOSTILE, repo: HOSTILE, serial, variant: 'candidate' };
  const hostile = (...names) => ({ ...header, ...Object.fromEntries(names.map((name) => [name, HOSTILE])) });
  const records = [
    reject({ ...header, rule: RULE.id }),
    reject({ ...hostile('event', 'op', 'rule', 'layer', 'tool', 'action', 'reason', 'evidence'), suppressed: true }),
    reject({ ...header, rule: 'constructor', action: '__proto__', serial: 999, lifted: { by: HOSTILE, id: 'x' } }),
    record('note', { ...header, text: HOSTILE.repeat(50) }),
    record('journal', hostile('subagent', 'task', 'text')),
    record('session', { ...header, state: 'unposted', changes: 2, holds: 1 }),
    record('session', hostile('state')),
    record('completion', { ...header, changed_code: true, indicators: {}, unmet: [HOSTILE], exit_signal: false }),
    record('report', { ...hostile('op', 'rule', 'evidence', 'reason'), reject: 'x' }),
    record('from_the_future', { ...header, rule: { tag: 'script' }, text: { isEscaped: true } }),
    record('counts', { ts, serial, variant: 'candidate', allowed: 90, refused: 3, errors: 0 }),
  ];
  expect(await device.push(records)).toMatchObject({ refused: [] });

  await shareFinding(device, ['red']);

  const names = hostile('actor', 'tool');
  const effects = {
    programs: [HOSTILE],
    read: [...'123456789'].map((n) => HOSTILE + n),
    hosts: [HOSTILE],
    unknown: true,
  };
  await created(
    device.call(
      'POST',
      '/device/activity',
      batchOf(toolCall(0, { ...names, ...effects, verdict: 'asked', rules: [HOSTILE] })),
    ),
  );

  const decided = await askException(device);
  await created(api.admin('POST', `/exceptions/${decided.id}/grant`, { note: HOSTILE }));
  await askException(device);
  await runBacktest(api, device);
  await created(api.admin('POST', '/proposals', (await firstSigners(api)).request));
  await created(api.admin('PUT', '/roster', { owners: [`${HOSTILE}@example.com`] }));
  await newToken(api, 'viewer', { name: HOSTILE.replace('\u202e', '') });
  await api.invite();
}
