// A device's queue of activity, in memory.
import {
  ACTIVITY_FORMAT,
  ACTIVITY_PATH,
  type ActivityBatch,
  type ActivityEntry,
  ActivityReceipt,
  MAX_ACTIVITY_ENTRIES,
} from '../../../schema/activity.ts';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import type { Send } from './light-client.ts';
import { effectsOfCall, REPO } from './working-day.ts';

export class SimulatedActivity {
  /** Calls are numbered from 0, so this also says which must be found in the bucket. */
  callsMade = 0;
  readonly #send: Send;
  readonly #sealed: ActivityBatch[] = [];
  #open: ActivityEntry[] = [];

  constructor(send: Send) {
    this.#send = send;
  }

  add(at: number, session: string, rule?: string) {
    this.#open.push({
      ...{ ts: timestamp(at), seq: this.callsMade++, session, agent: 'claude-code', actor: 'lead', repo: REPO },
      ...(rule ? { verdict: 'denied', rules: [rule] } : { verdict: 'allowed' }),
      ...effectsOfCall(),
    });
    if (this.#open.length === MAX_ACTIVITY_ENTRIES) this.#seal();
  }

  oldestUnsealed(): number | undefined {
    return this.#open[0] && Date.parse(this.#open[0].ts);
  }

  /** A batch that fails stays, and is sent again under its id. */
  async send(sealsAll: boolean) {
    if (sealsAll) this.#seal();
    for (let batch = this.#sealed[0]; batch; batch = this.#sealed[0]) {
      const { id } = (await this.#send('POST', ACTIVITY_PATH, { body: batch })).parse(ActivityReceipt);
      if (id !== batch.id) throw new Error('the receipt was for another batch');
      this.#sealed.shift();
    }
  }

  #seal() {
    const begunAt = this.oldestUnsealed();
    if (begunAt === undefined) return;
    this.#sealed.push({ id: timePrefixedId(begunAt), format: ACTIVITY_FORMAT, entries: this.#open });
    this.#open = [];
  }
}
