// Thirty days of a made-up fleet, uploaded through the API so that indexes and roll-ups are the real ones.
import * as v from 'valibot';
import { MAX_BATCH_RECORDS } from '../../schema/api.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { Ops } from '../../schema/ops.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { policy, releaseOf } from '../schema/release-fixture.ts';
import { apiOf } from '../support/api.ts';

const DEVICES = 200;
const TEAMS = 5;
const RULES = ['no-prod-changes', ...Array.from({ length: 19 }, (_, index) => `rule-${index}`)];
const SPAN_MS = 30 * 86_400_000;
const RECORDS_A_SESSION = 10;

const TEXT = 'The retry in the queue and the one in the job share no key, so a timeout can pay out twice. '.repeat(3);

/** Of ten records, five are rejects, two are counts, and one each is a finding, a note and the end of the session. */
function bodyAt(place: number, random: number) {
  if (place < 5) {
    // A few rules do most of the firing.
    const rule = RULES[Math.floor(RULES.length * random ** 2)];
    const evidence = `kubectl --context prod-eu get pod web-${Math.floor(random * 1e6) % 100}`;
    return {
      kind: 'reject',
      event: 'PreToolUse',
      op: 'rules',
      rule,
      action: 'deny',
      reason: 'No.',
      evidence,
      suppressed: place === 0,
    };
  }
  if (place < 7) return { kind: 'counts', session: undefined, allowed: 80, refused: 2, errors: 0 };
  if (place === 7) return { kind: 'journal', subagent: 'Explore', task: 'Find the retries', text: TEXT };
  return place === 8 ? { kind: 'note', text: TEXT } : { kind: 'session', state: random < 0.2 ? 'unposted' : 'ended' };
}

/** Gives a function that reads the API. */
export async function fillFleet(server, count: number) {
  const call = apiOf(server);
  const now = Date.now();
  const keys = await generateKeyPair();
  const { id: fleet } = await call('POST', '/fleet', { public_key: keys.public_key });
  const rules = RULES.map((id) => ({ id, action: 'deny', reason: 'No.', match: { write: [`${id}/**`] } }));
  const stable = { ...policy, rules, ops: v.parse(Ops, { knowledge: { share: 'repo' } }) };

  const devices = [];
  for (let index = 0; index < DEVICES; index++) {
    const invite = await call('POST', '/invites', { team: `team-${index % TEAMS}`, uses: 1, expires_in_seconds: 600 });
    const { token } = await call('POST', '/enrol', { hostname: `laptop-${index}`, user: 'dev' }, invite.token);
    const release = index % 10 ? { serial: 1, variant: 'stable' } : null;
    const agents = [{ name: 'claude-code', wired: true, last_event_at: timestamp(now) }];
    const health = {
      version: '1',
      level: 1,
      platform: 'linux',
      release,
      refusal: null,
      agents,
      outbox: { pending: 0, lost: 0 },
    };
    await call('PUT', '/device/health', health, token);
    devices.push(token);
  }
  const release = await sign(
    'release',
    releaseOf(fleet, 1, { level: 2, stable, candidate: { ...stable, contact: 'x' } }),
    keys,
  );
  await call('POST', '/releases', { ...release, rollout: { stages: [{ percent: 10 }, { percent: 100 }] } });
  const period = { since: timestamp(now - SPAN_MS), expires_at: timestamp(now + SPAN_MS) };
  await call(
    'POST',
    '/backtests',
    await sign('draft', { format: 1, fleet, id: timePrefixedId(now), level: 1, ...period, policy }, keys),
  );

  // Their number is bounded for each device, so it does not grow with the records.
  for (const [index, token] of devices.entries()) {
    const post = { source: 'note', text: TEXT, written_at: timestamp(now), teams: [`team-${index % TEAMS}`] };
    const posts = Array.from({ length: 10 }, (_, key) => ({ ...post, key: `key-${key}` }));
    await call('POST', '/device/findings', { repo: `github.com/example/repo-${index % 20}`, posts }, token);
  }

  const sessions = count / RECORDS_A_SESSION;
  const outboxes = devices.map(() => []);
  const flush = (device: number) =>
    call('POST', '/device/records', { records: outboxes[device].splice(0) }, devices[device]);
  for (let session = 0; session < sessions; session++) {
    const device = session % DEVICES;
    for (let place = 0; place < RECORDS_A_SESSION; place++) {
      const at = now - SPAN_MS + (SPAN_MS * session) / sessions + place * 1000;
      const header = {
        id: timePrefixedId(at),
        format: 1,
        ts: timestamp(at),
        session: `s${session}`,
        serial: 1,
        variant: 'stable',
      };
      outboxes[device].push({ ...header, ...bodyAt(place, Math.random()) });
    }
    if (outboxes[device].length === MAX_BATCH_RECORDS || session >= sessions - DEVICES) await flush(device);
  }

  const get = (path: string) => call('GET', path);
  const { records } = (await get('/stats?since=2000-01-01')).totals;
  if (records !== count) throw new Error(`The server holds ${records} records, not ${count}.`);
  return get;
}
