// A device's shared findings, in memory, in a repository so busy that every look finds a change.
import { LOOK_EVERY_MS, USES_EVERY_MS } from '../../../relay/sync/findings.ts';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import { ServedFindings, Stamps } from '../../../schema/sharing.ts';
import type { Send } from './light-client.ts';
import { FINDINGS_USED_A_SESSION, pickFrom, REPO } from './working-day.ts';

export class SimulatedSharing {
  readonly #send: Send;
  readonly #team: string;
  readonly #posts: object[] = [];
  readonly #confirmed: string[] = [];
  readonly #used = new Set<string>();
  #held: string[] = [];
  #lookedAt = 0;
  #usesSentAt = 0;

  constructor(send: Send, team: string) {
    this.#send = send;
    this.#team = team;
  }

  post({ kind, text }: { kind: string; text: string }, now: number) {
    this.#posts.push({ key: timePrefixedId(now), source: kind, text, written_at: timestamp(now), teams: [this.#team] });
  }

  /** A session is shown some findings, and confirms one. */
  endSession() {
    for (let shown = 0; shown < FINDINGS_USED_A_SESSION; shown++) this.#used.add(pickFrom(this.#held));
    this.#confirmed.push(pickFrom(this.#held));
  }

  async share(now: number) {
    const looks = now - this.#lookedAt >= LOOK_EVERY_MS;
    if (looks) {
      (await this.#send('POST', '/device/findings/stamps', { body: { repos: [REPO] } })).parse(Stamps);
      this.#lookedAt = now;
    } else if (this.#posts.length + this.#confirmed.length === 0) return;

    const withUses = looks && this.#used.size > 0 && now - this.#usesSentAt >= USES_EVERY_MS;
    const used = withUses ? [...this.#used].map((id) => ({ id, times: 1 })) : [];
    if (withUses) {
      this.#used.clear();
      this.#usesSentAt = now;
    }
    const [posts, confirmed] = [this.#posts.splice(0), this.#confirmed.splice(0)];
    const body = { repo: REPO, posts, confirmed, used, held: this.#held };
    const { findings } = (await this.#send('POST', '/device/findings', { body })).parse(ServedFindings);
    if (findings.length === 0) throw new Error('the server shares nothing');
    this.#held = findings.map(({ id }) => id);
  }
}
