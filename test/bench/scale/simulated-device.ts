// A relay without its disk. The schedule, the pace of health reports, the messages and the checks are the real ones.
import { reportDue } from '../../../relay/sync/health.ts';
import { SyncSchedule } from '../../../relay/sync/schedule.ts';
import { BatchReceipt, MAX_BATCH_RECORDS, POLL_AFTER_HEADER } from '../../../schema/api.ts';
import { timestamp } from '../../../schema/common.ts';
import { Poll } from '../../../schema/poll.ts';
import { FEATURE_LEVEL } from '../../../schema/release.ts';
import { callLightly } from './light-client.ts';
import { HOUR_MS, recordOfCall, sessionEnd, toRecord } from './working-day.ts';

/** What the devices of one run share. */
export interface Surroundings {
  url: string;
  now(): number;
  timers?: ConstructorParameters<typeof SyncSchedule>[1];
  /** With no ops on, only rejects and counts go up. */
  rulesOnly?: boolean;
  /** Verifies a release. */
  open(envelope: object): Promise<{ serial: number }>;
  /** Goes around each request. */
  watch<Answer>(route: string, send: (headers?: object) => Promise<Answer>): Promise<Answer>;
  onFailure(what: string, error: unknown): void;
}

export class SimulatedDevice {
  release = { serial: 0, takenAt: 0 };
  recordsWritten = 0;
  readonly #world: Surroundings;
  readonly #token: string;
  readonly #outbox = [];
  readonly #openCounts = new Map();
  #session = crypto.randomUUID();
  #schedule: SyncSchedule | undefined;
  #etag = '';
  #reported = null;
  #lastEventAt = 0;

  constructor(world: Surroundings, token: string) {
    this.#world = world;
    this.#token = token;
  }

  /** With an `age`, as a relay that has already run that long, so that a short run has its share of periodic work. */
  start(age = 0) {
    const { now, timers, onFailure } = this.#world;
    let behind = age;
    const steps = {
      ...{ now: () => now() - behind, onFailure, answerBacktests: async () => {} },
      ...{ pull: () => this.#pull(), push: () => this.#push(), seal: (until) => this.#seal(until) },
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
  }

  /** The session's nth tool call. */
  call(index: number) {
    const body = recordOfCall(index);
    const hour = Math.floor(this.#world.now() / HOUR_MS) * HOUR_MS;
    const { serial } = this.release;
    const counts = this.#openCounts.get(`${hour} ${serial}`) ?? { hour, serial, allowed: 0, refused: 0, errors: 0 };
    counts[body?.kind === 'reject' ? 'refused' : 'allowed']++;
    this.#openCounts.set(`${hour} ${serial}`, counts);
    this.#note(body, false);
  }

  endSession() {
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

  #request(method: string, path: string, { body, headers }: { body?: object; headers?: object }) {
    const { url, watch } = this.#world;
    return watch(`${method} ${path}`, (more) =>
      callLightly({ url, token: this.#token }, method, path, { body, headers: { ...headers, ...more } }),
    );
  }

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
    };
    const report = reportDue(health, this.#reported, this.#world.now());
    if (!report) return;
    await this.#request('PUT', '/device/health', { body: health });
    this.#reported = report;
  }
}
