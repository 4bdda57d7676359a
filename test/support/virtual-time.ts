/** Timers that jump to whatever is due next, and wait for it to finish. */
export class VirtualTime {
  #now: number;
  /** The next is last. */
  #queue: { at: number; run: () => unknown }[] = [];

  constructor(start: number) {
    this.#now = start;
  }

  readonly elapsed = () => this.#now;

  after(ms: number, run: () => unknown) {
    const timer = { at: this.#now + Math.ceil(ms), run };
    this.#queue.splice(this.#queue.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => {
      timer.run = () => {};
    };
  }

  async pass(ms: number) {
    const end = this.#now + ms;
    while (this.#queue.at(-1)?.at <= end) {
      const { at, run } = this.#queue.pop();
      this.#now = at;
      await run();
    }
    this.#now = end;
  }
}
