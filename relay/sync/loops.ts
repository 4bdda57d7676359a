import { messageOf } from '../base/errors.ts';
import type { Handled } from '../hook/handler.ts';
import type { Log } from '../host/log.ts';
import { readEnrolment } from '../policy/enrolment.ts';
import type { Device } from '../store/device.ts';
import { answerBacktests } from './backtests.ts';
import { reportHealth } from './health.ts';
import { Latency } from './latency.ts';
import { ensureEnrolment } from './managed-join.ts';
import { type Pulled, pull } from './pull.ts';
import { push } from './push.ts';
import { SyncSchedule } from './schedule.ts';
import { queueUnscopedRecords } from './unscoped.ts';

const LAST_PUSH_MS = 3000;

/** The resident relay's sync: the schedule, with the steps that it times. */
export class SyncLoops {
  readonly #device: Device;
  readonly #log: Log;
  readonly #abort = new AbortController();
  readonly #schedule: SyncSchedule;
  readonly #latency = new Latency();

  constructor(device: Device, log: Log) {
    this.#device = { ...device, signal: this.#abort.signal };
    this.#log = log;
    this.#schedule = new SyncSchedule({
      now: device.now,
      pull: () => this.#pull(),
      seal: (until) => this.#seal(until),
      push: () => this.#push(this.#device),
      answerBacktests: () => this.#answerBacktests(),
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
    this.#schedule.noteEvent({ endsSession: event.kind === 'session_end', queued });
  }

  /** Stops the loops, and makes one last, short try at the outbox. */
  async finish(): Promise<void> {
    this.#abort.abort();
    await this.#schedule.stop();
    const device = { ...this.#device, signal: AbortSignal.timeout(LAST_PUSH_MS) };
    await ensureEnrolment(device)
      .then(() => this.#seal())
      .then(() => this.#push(device))
      .catch((error) => this.#log(`The last push failed: ${messageOf(error)}`));
  }

  async #pull(): Promise<Pulled | undefined> {
    const enrolment = await ensureEnrolment(this.#device);
    return enrolment && pull(this.#device, enrolment);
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
