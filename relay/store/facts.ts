import * as v from 'valibot';
import { type Health, MAX_BATCH_RECORDS } from '../../schema/api.ts';
import { Count, Timestamp } from '../../schema/common.ts';
import type { ReleaseRefusal } from '../../schema/release.ts';
import { type Database, parseStored } from './database.ts';

/** `error` is that of the latest attempt. */
const Attempts = v.object({ last_success_at: v.nullable(Timestamp), error: v.nullable(v.string()) });
export type Attempts = v.InferOutput<typeof Attempts>;

/** For a value whose type is defined elsewhere. Only the given entries are checked. */
const shaped = <T>(entries: v.ObjectEntries): v.GenericSchema<T> =>
  v.custom<T>((value) => v.is(v.object(entries), value));
const orNull = <T>(schema: v.GenericSchema<T>) => v.optional(v.nullable(schema), null);

/** What the relay knows of itself, for `status` and the fleet's health report. Each fact has a schema and a default. */
export const FACTS = {
  pull: v.optional(Attempts, { last_success_at: null, error: null }),
  push: v.optional(Attempts, { last_success_at: null, error: null }),
  /** The most records that an upload takes. It shrinks after an upload fails. */
  batch_size: v.optional(v.pipe(Count, v.minValue(1)), MAX_BATCH_RECORDS),
  refusal: orNull(shaped<ReleaseRefusal>({ code: v.string(), message: v.string() })),
  /** How many records will never reach the fleet. */
  lost: v.optional(Count, 0),
  /** Whether damage may also have taken records that could not be counted. */
  lost_unknown: v.optional(v.boolean(), false),
  /** How many of those are calls in the activity. */
  activity_lost: v.optional(Count, 0),
  /** Why the last batch of activity did not go up. `is_declined` means that the server takes none at all. */
  activity_problem: orNull(v.object({ at: v.number(), message: v.string(), is_declined: v.boolean() })),
  /** What the user was last told of the activity that goes up. */
  activity_disclosed: orNull(v.string()),
  /** The same for shared findings. */
  sharing_disclosed: orNull(v.string()),
  /** Who last signed in as this device's owner. */
  verified_owner: orNull(v.string()),
  /** How far the log and the history had grown when they were last pruned. */
  pruned_at_size: v.optional(Count, 0),
  /** The last health report that the server received. */
  reported: orNull(v.object({ at: v.number(), digest: v.string() })),
  /** When each item of the inventory was last used, as far as the history has been read. */
  inventory: v.optional(v.object({ read_until: Count, used_at: v.record(v.string(), v.number()) }), {
    read_until: 0,
    used_at: {},
  }),
  /** The digest of the inventory that the server holds. */
  inventory_held: orNull(v.string()),
  /** The backtests that wait for this device's answer, and its teams when they came. */
  backtests: v.optional(
    v.object({ ids: v.array(v.string()), team: v.nullable(v.string()), teams: v.optional(v.array(v.string())) }),
    { ids: [], team: null },
  ),
  /** When each agent's hooks last fired. */
  last_event: v.optional(v.record(v.string(), Timestamp), {}),
  /** Since when each agent has been known to be wired. */
  wired_at: v.optional(v.record(v.string(), Timestamp), {}),
  op_failures: v.optional(v.record(v.string(), v.object({ count: Count, last: v.string(), last_at: Timestamp })), {}),
  latency: orNull(shaped<NonNullable<Health['latency']>>({ calls: Count, p50_ms: v.number(), p95_ms: v.number() })),
};

type Known = { [Key in keyof typeof FACTS]: v.InferOutput<(typeof FACTS)[Key]> };

export class Facts {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get<Key extends keyof Known>(key: Key): Known[Key] {
    const row = this.#db.get<{ json: string }>('SELECT json FROM facts WHERE key = ?', key);
    return row ? parseStored(row.json) : (FACTS[key].default as Known[Key]);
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
      'activity_lost',
      'activity_problem',
      'activity_disclosed',
      'sharing_disclosed',
      'verified_owner',
      'reported',
      'inventory_held',
      'wired_at',
      'backtests',
    ] as const)
      this.set(key, FACTS[key].default as Known[typeof key]);
  }
}
