// A relay without its disk. The schedule, the pace of health reports, the messages and the checks are the real ones.
import { reportDue } from '../../../relay/sync/health.ts';
import { SEAL_EVERY_MS, SyncSchedule } from '../../../relay/sync/schedule.ts';
import { BatchReceipt, MAX_BATCH_RECORDS, POLL_AFTER_HEADER } from '../../../schema/api.ts';
import { timestamp } from '../../../schema/common.ts';
import { INVENTORY_HEADER } from '../../../schema/inventory.ts';
import { Poll } from '../../../schema/poll.ts';
import { FEATURE_LEVEL } from '../../../schema/release.ts';
import type { Member } from './bench-fleet.ts';
import { callLightly, type Send } from './light-client.ts';
import { SimulatedActivity } from './simulated-activity.ts';
import { SimulatedSharing } from './simulated-sharing.ts';
import { CALL_EVERY_MS, HOUR_MS, recordOfCall, sessionEnd, toRecord } from './working-day.ts';

const INVENTORY = [
  { kind: 'agent', name: 'claude-code', version: '2.1.0' },
  { kind: 'permission_mode', name: 'default' },
  { kind: 'mcp_server', name: 'github' },
];

/** What the devices of one run share. */
export interface Surroundings {
  url: string;
  now(): number;
  timers?: ConstructorParameters<typeof SyncSchedule>[1];
  /** With no ops on, only rejects and counts go up. */
  rulesOnly?: boolean;
  withActivity?: boolean;
  withSharing?: boolean;
  /** Verifies a release. */
  open(envelope: object): Promise<{ serial: number }>;
  /** Goes around each request. */
  watch<Answer>(route: string, send: (headers?: object) => Promise<Answer>): Promise<Answer>;
  onFailure(what: string, error: unknown): void;
}

export class SimulatedDevice {
  release = { serial: 0, takenAt: 0 };
  recordsWritten = 0;
  readonly id: string;
  readonly activity: SimulatedActivity | undefined;
  readonly #sharing: SimulatedSharing | undefined;
  readonly #world: Surroundings;
  readonly #token: string;
  readonly #outbox = [];
  readonly #openCounts = new Map();
  #session = crypto.randomUUID();
  #schedule: SyncSchedule | undefined;
  #etag = '';
  #reported = null;
  #lastEventAt = 0;

  constructor(world: Surroundings, { id, token, team }: Member) {
    this.id = id;
    this.#world = world;
    this.#token = token;
    if (world.withActivity) this.activity = new SimulatedActivity(this.#request);
    if (world.withSharing) this.#sharing = new SimulatedSharing(this.#request, team);
  }

  /** With an `age`, as a relay that has already run that long, so that a short run has its share of periodic work. */
  start(age = 0) {
    const { now, timers, onFailure } = this.#world;
    for (let ago = age; ago > 0; ago -= CALL_EVERY_MS) this.activity?.add(now() - ago, this.#session);
    let behind = age % SEAL_EVERY_MS;
    const steps = {
      ...{ now: () => now() - behind, onFailure, answerBacktests: async () => {} },
      ...{ pull: () => this.#pull(), push: () => this.#push(), seal: (until) => this.#seal(until) },
      shareFindings: async () => this.#sharing?.share(now()),
      oldestUnsealedCall: () => this.activity?.oldestUnsealed(),
      sendActivity: async (sealsAll) => this.activity?.send(sealsAll),
    };
    this.#schedule = new SyncSchedule(steps, timers);
    behind = 0;
    this.#schedule.start();
    this.#note(undefined, false);
  }

  async pause() {
    await this.#schedule?.stop();
  }

  /** As a relay does when it leaves. */
  async stop() {
    await this.pause();
    this.#seal();
    await this.#push();
    await this.activity?.send(true);
    await this.#sharing?.share(this.#world.now());
  }

  /** The session's nth tool call. */
  call(index: number) {
    const body = recordOfCall(index);
    const hour = Math.floor(this.#world.now() / HOUR_MS) * HOUR_MS;
    const { serial } = this.release;
    const counts = this.#openCounts.get(`${hour} ${serial}`) ?? { hour, serial, allowed: 0, refused: 0, errors: 0 };
    counts[body?.kind === 'reject' ? 'refused' : 'allowed']++;
    this.#openCounts.set(`${hour} ${serial}`, counts);
    this.activity?.add(this.#world.now(), this.#session, body?.rule);
    if (body?.text) this.#sharing?.post(body, this.#world.now());
    this.#note(body, false);
  }

  endSession() {
    this.#sharing?.endSession();
    this.#note(sessionEnd(), true);
    this.#session = crypto.randomUUID();
  }

  #note(body: object | undefined, endsSession: boolean) {
    this.#lastEventAt = this.#world.now();
    const queued = Boolean(body) && (body.kind === 'reject' || !this.#world.rulesOnly);
    if (queued) this.#queue(toRecord(body, this.#lastEventAt, this.#session, this.release.serial));
    this.#schedule.noteEvent({ endsSession, queued });
  }

  #queue(record: object) {
    this.#outbox.push(record);
    this.recordsWritten++;
  }

  #seal(until = Infinity) {
    for (const [key, { hour, serial, ...counts }] of this.#openCounts) {
      if (hour + HOUR_MS > until) continue;
      this.#openCounts.delete(key);
      this.#queue(toRecord({ kind: 'counts', ...counts }, hour, undefined, serial));
    }
  }

  readonly #request: Send = (method, path, { body, headers }) => {
    const { url, watch } = this.#world;
    return watch(`${method} ${path}`, (more) =>
      callLightly({ url, token: this.#token }, method, path, { body, headers: { ...headers, ...more } }),
    );
  };

  async #pull() {
    const answer = await this.#request('GET', '/device/release', { headers: { 'if-none-match': this.#etag } });
    if (answer.status === 200) {
      const { serial } = await this.#world.open(answer.parse(Poll).release);
      this.release = { serial, takenAt: this.#world.now() };
      this.#etag = answer.headers.get('etag');
    }
    return { pollAfterMs: 1000 * Number(answer.headers.get(POLL_AFTER_HEADER) ?? 0), inRollout: false };
  }

  async #push() {
    while (this.#outbox.length > 0) {
      const records = this.#outbox.slice(0, MAX_BATCH_RECORDS);
      const { refused } = (await this.#request('POST', '/device/records', { body: { records } })).parse(BatchReceipt);
      if (refused.length > 0) throw new Error(refused[0].reason);
      this.#outbox.splice(0, records.length);
    }
    const { serial } = this.release;
    const health = {
      ...{ version: '0.1.0', level: FEATURE_LEVEL, platform: 'darwin-arm64', refusal: null, op_failures: [] },
      release: serial ? { serial, variant: 'stable' } : null,
      agents: [{ name: 'claude-code', wired: true, last_event_at: timestamp(this.#lastEventAt) }],
      outbox: { pending: this.#outbox.length, lost: 0 },
      latency: { calls: 500, p50_ms: 0.4, p95_ms: 1.2 },
      inventory: { digest: 'a'.repeat(43) },
    };
    const report = reportDue(health, this.#reported, this.#world.now());
    if (!report) return;
    const send = (body: object) => this.#request('PUT', '/device/health', { body });
    if ((await send(health)).headers.get(INVENTORY_HEADER) === 'wanted') {
      await send({ ...health, inventory: { ...health.inventory, items: INVENTORY } });
    }
    this.#reported = report;
  }
}
