import { type Health, MAX_BATCH_RECORDS } from '../../schema/api.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import type { ReleaseRefusal } from '../../schema/release.ts';
import { type Database, parseStored } from './database.ts';

export interface Attempts {
  last_success_at: string | null;
  /** Of the latest attempt. */
  error: string | null;
}

/** What the relay knows of itself, for `status` and the fleet's health report. */
interface Known {
  pull: Attempts;
  push: Attempts;
  /** The most records that an upload takes. It shrinks after one has died. */
  batch_size: number;
  refusal: ReleaseRefusal | null;
  /** Records that will never reach the fleet. */
  lost: number;
  /** Damage has also taken records that could not be counted, if there were any. */
  lost_unknown: boolean;
  /** How far the log and the history had grown when they were last pruned. */
  pruned_at_size: number;
  /** The health report that the Worker has. */
  reported: { at: number; digest: string } | null;
  /** The release that the user was last told of, and its policy, which is large and so kept apart. */
  announced_release: string | null;
  announced_policy: CompiledPolicy | null;
  /** The backtests that wait for this device's answer, and its team when they came. */
  backtests: { ids: string[]; team: string | null };
  /** When each agent's hooks last fired. */
  last_event: Record<string, string>;
  /** Since when each agent has been known to be wired. */
  wired_at: Record<string, string>;
  op_failures: Record<string, { count: number; last: string; last_at: string }>;
  latency: NonNullable<Health['latency']> | null;
}

export type FactKey = keyof Known;

const AT_FIRST: Known = {
  pull: { last_success_at: null, error: null },
  push: { last_success_at: null, error: null },
  batch_size: MAX_BATCH_RECORDS,
  refusal: null,
  lost: 0,
  lost_unknown: false,
  pruned_at_size: 0,
  reported: null,
  announced_release: null,
  announced_policy: null,
  backtests: { ids: [], team: null },
  last_event: {},
  wired_at: {},
  op_failures: {},
  latency: null,
};

export class Facts {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get<Key extends keyof Known>(key: Key): Known[Key] {
    const row = this.#db.get<{ json: string }>('SELECT json FROM facts WHERE key = ?', key);
    return row ? parseStored(row.json) : AT_FIRST[key];
  }

  set<Key extends keyof Known>(key: Key, value: Known[Key]): void {
    this.#db.run('INSERT OR REPLACE INTO facts VALUES (?, ?)', key, JSON.stringify(value));
  }

  update<Key extends keyof Known>(key: Key, change: (value: Known[Key]) => Known[Key]): void {
    this.#db.transaction(() => this.set(key, change(this.get(key))));
  }

  forgetFleet(): void {
    for (const key of [
      'pull',
      'push',
      'batch_size',
      'refusal',
      'lost',
      'lost_unknown',
      'reported',
      'wired_at',
      'backtests',
      'announced_release',
      'announced_policy',
    ] as const)
      this.set(key, AT_FIRST[key]);
  }
}
