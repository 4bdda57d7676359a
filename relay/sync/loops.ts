import { messageOf } from '../errors.ts';
import type { Handled } from '../hook/handler.ts';
import type { Log } from '../host/log.ts';
import { ensureEnrolment } from '../managed/enrol.ts';
import { answerBacktests } from './backtests.ts';
import type { Device } from './device.ts';
import { readEnrolment } from './enrolment.ts';
import { reportHealth } from './health.ts';
import { Latency } from './latency.ts';
import { jittered, LONGEST_PAUSE_MS, Loop } from './loop.ts';
import { pull } from './pull.ts';
import { push } from './push.ts';

const ACTIVE_POLL_MS = 60_000;
const IDLE_POLL_MS = 10 * 60_000;
const ACTIVE_FOR_MS = 5 * 60_000;
/** Looks for what the fallback or a command has queued. With nothing to send, it sends nothing. */
const PUSH_CHECK_MS = 30_000;
/** Rejects come in bursts, which can share a request. */
const GATHER_MS = 1000;
const SEAL_EVERY_MS = 15 * 60_000;
const LAST_PUSH_MS = 3000;

/** Pull and push are independent, so that a jammed upload never keeps a policy away. */
export class SyncLoops {
  readonly #device: Device;
  readonly #log: Log;
  readonly #abort = new AbortController();
  readonly #pulls: Loop;
  readonly #pushes: Loop;
  readonly #backtests: Loop;
  readonly #latency = new Latency();
  #lastEventAt: number;
  #nextActivePollAt = 0;
  #sealedAt: number;

  constructor(device: Device, log: Log) {
    this.#device = { ...device, signal: this.#abort.signal };
    this.#log = log;
    this.#lastEventAt = device.now();
    this.#sealedAt = device.now();
    const logFirst = (what: string) => (error: unknown, inARow: number) => {
      if (inARow === 1 && !this.#abort.signal.aborted) log(`${what} failed: ${messageOf(error)}`);
    };
    this.#pulls = new Loop(() => this.#pull(), logFirst('The pull'));
    this.#pushes = new Loop(() => this.#push(this.#device), logFirst('The push'));
    this.#backtests = new Loop(() => this.#answerBacktests(), logFirst('A backtest'));
  }

  start(): void {
    this.#pulls.runWithin(0);
    this.#pushes.runWithin(GATHER_MS);
  }

  noteEvent({ event, queued }: Handled, tookMs: number): void {
    if (event.kind === 'tool_call') this.#latency.note(tookMs);
    const now = this.#device.now();
    if (now - this.#lastEventAt > ACTIVE_FOR_MS) this.#pulls.runWithin(Math.max(0, this.#nextActivePollAt - now));
    this.#lastEventAt = now;
    if (event.kind === 'session_end') {
      this.#sealedAt = -Infinity;
      this.#pushes.runWithin(0);
    } else if (queued) this.#pushes.runWithin(GATHER_MS);
  }

  /** Stops the loops, and makes one last, short try at the outbox. */
  async finish(): Promise<void> {
    this.#abort.abort();
    await Promise.all([this.#pulls.stop(), this.#pushes.stop(), this.#backtests.stop()]);
    this.#sealedAt = -Infinity;
    const device = { ...this.#device, signal: AbortSignal.timeout(LAST_PUSH_MS) };
    await ensureEnrolment(device)
      .then(() => this.#push(device))
      .catch((error) => this.#log(`The last push failed: ${messageOf(error)}`));
  }

  async #pull(): Promise<number> {
    const enrolment = await ensureEnrolment(this.#device);
    if (!enrolment) return ACTIVE_POLL_MS;
    const { pollAfterMs } = await pull(this.#device, enrolment).finally(() => this.#pushes.runWithin(0));
    this.#backtests.runWithin(0);
    const asked = Math.min(pollAfterMs, LONGEST_PAUSE_MS);
    const activePause = jittered(Math.max(asked, ACTIVE_POLL_MS));
    const now = this.#device.now();
    this.#nextActivePollAt = now + activePause;
    return now - this.#lastEventAt > ACTIVE_FOR_MS ? Math.max(activePause, jittered(IDLE_POLL_MS)) : activePause;
  }

  /** Runs after each pull. */
  async #answerBacktests(): Promise<number> {
    const enrolment = readEnrolment(this.#device.home);
    if (enrolment) await answerBacktests(this.#device, enrolment);
    return LONGEST_PAUSE_MS;
  }

  async #push(device: Device): Promise<number> {
    const enrolment = readEnrolment(device.home);
    if (!enrolment) return PUSH_CHECK_MS;
    const { records, facts } = device.store.complete();
    const latency = this.#latency.takeSummary();
    if (latency) facts.set('latency', latency);
    if (Math.abs(device.now() - this.#sealedAt) >= SEAL_EVERY_MS) {
      records.sealCounts();
      this.#sealedAt = device.now();
    }
    if (records.pending(1).length > 0) await push(device, enrolment);
    await reportHealth(device, enrolment);
    return PUSH_CHECK_MS;
  }
}
