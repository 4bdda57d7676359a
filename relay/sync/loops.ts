import type { Health } from '../../schema/api.ts';
import { messageOf } from '../base/errors.ts';
import type { Handled } from '../hook/handler.ts';
import type { Log } from '../host/log.ts';
import { readEnrolment } from '../policy/enrolment.ts';
import type { Device } from '../store/device.ts';
import { sendActivity } from './activity.ts';
import { answerBacktests } from './backtests.ts';
import { shareFindings } from './findings.ts';
import { reportHealth } from './health.ts';
import { ensureEnrolment } from './managed-join.ts';
import { type Pulled, pull } from './pull.ts';
import { push } from './push.ts';
import { SyncSchedule } from './schedule.ts';
import { queueUnscopedRecords } from './unscoped.ts';

const CALLS_KEPT = 500;
/** With fewer, the first call after a start, which compiles the policy, would be the 95th percentile. */
const FEWEST_CALLS = 40;

/** How long the latest tool calls took. Kept in memory, so that timing a hook costs it no write. */
class Latency {
  readonly #ms: number[] = [];
  #calls = 0;
  #summarised = 0;

  note(ms: number): void {
    this.#ms[this.#calls++ % CALLS_KEPT] = ms;
  }

  /** Undefined when there is nothing new to say. */
  takeSummary(): Health['latency'] {
    if (this.#calls < FEWEST_CALLS || this.#calls === this.#summarised) return undefined;
    this.#summarised = this.#calls;
    const sorted = this.#ms.toSorted((a, b) => a - b);
    const at = (share: number): number => Math.round(10 * (sorted[Math.ceil(share * sorted.length) - 1] ?? 0)) / 10;
    return { calls: sorted.length, p50_ms: at(0.5), p95_ms: at(0.95) };
  }
}

const LAST_PUSH_MS = 3000;

/** The resident relay's sync: the schedule, with the steps that it times. */
export class SyncLoops {
  readonly #device: Device;
  readonly #log: Log;
  readonly #abort = new AbortController();
  readonly #schedule: SyncSchedule;
  readonly #latency = new Latency();
  #hasNewPolicy = false;

  constructor(device: Device, log: Log) {
    this.#device = { ...device, signal: this.#abort.signal };
    this.#log = log;
    this.#schedule = new SyncSchedule({
      now: device.now,
      pull: () => this.#pull(),
      seal: (until) => this.#seal(until),
      push: () => this.#push(this.#device),
      answerBacktests: () => this.#answerBacktests(),
      shareFindings: () => this.#shareFindings(this.#device),
      oldestUnsealedCall: () => (readEnrolment(device.home) ? device.store.get().activity.oldestOpen() : undefined),
      sendActivity: (sealsAll) => this.#sendActivity(this.#device, sealsAll),
      onFailure: (what, error) => {
        if (!this.#abort.signal.aborted) log(`${what} failed: ${messageOf(error)}`);
      },
    });
  }

  start(): void {
    this.#schedule.start();
  }

  noteEvent({ event, queued }: Handled, tookMs: number): void {
    if (event.kind === 'tool_call') this.#latency.note(tookMs);
    this.#schedule.noteEvent({
      startsSession: event.kind === 'session_start',
      endsSession: event.kind === 'session_end',
      queued,
    });
  }

  /** Stops the loops, and makes one last, short try at the outbox. */
  async finish(): Promise<void> {
    this.#abort.abort();
    await this.#schedule.stop();
    const device = { ...this.#device, signal: AbortSignal.timeout(LAST_PUSH_MS) };
    const logFailure = (error: unknown): void => this.#log(`The last push failed: ${messageOf(error)}`);
    await ensureEnrolment(device)
      .then(() => this.#seal())
      .then(() => this.#push(device))
      .then(() => this.#sendActivity(device, true).catch(logFailure))
      .then(() => this.#shareFindings(device))
      .catch(logFailure);
  }

  async #pull(): Promise<Pulled | undefined> {
    const enrolment = await ensureEnrolment(this.#device);
    const pulled = enrolment && (await pull(this.#device, enrolment));
    this.#hasNewPolicy ||= pulled?.changed ?? false;
    return pulled;
  }

  /** A new release or team can change what the device may hold, so it does not wait for the next look. */
  async #shareFindings(device: Device): Promise<void> {
    const always = this.#hasNewPolicy;
    this.#hasNewPolicy = false;
    const enrolment = readEnrolment(device.home);
    if (enrolment) await shareFindings(device, enrolment, { always });
  }

  async #sendActivity(device: Device, sealsAll: boolean): Promise<void> {
    const enrolment = readEnrolment(device.home);
    if (enrolment) await sendActivity(device, enrolment, { sealsAll });
  }

  async #answerBacktests(): Promise<void> {
    const enrolment = readEnrolment(this.#device.home);
    if (enrolment) await answerBacktests(this.#device, enrolment);
  }

  #seal(until?: number): void {
    if (readEnrolment(this.#device.home)) this.#device.store.complete().records.sealCounts(until);
  }

  async #push(device: Device): Promise<void> {
    const enrolment = readEnrolment(device.home);
    if (!enrolment) return;
    await queueUnscopedRecords(device);
    const { records, facts } = device.store.complete();
    const latency = this.#latency.takeSummary();
    if (latency) facts.set('latency', latency);
    if (records.pending(1).length > 0) await push(device, enrolment);
    await reportHealth(device, enrolment);
  }
}
