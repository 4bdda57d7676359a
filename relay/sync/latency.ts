import type { Health } from '../../schema/api.ts';

const CALLS_KEPT = 500;
/** With fewer, the first call after a start, which compiles the policy, would be the 95th percentile. */
const FEWEST_CALLS = 40;

/** How long the latest tool calls took. Kept in memory, so that timing a hook costs it no write. */
export class Latency {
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
