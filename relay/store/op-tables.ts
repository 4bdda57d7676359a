import type { Database } from './database.ts';

export interface PruneTimes {
  now: number;
  /** The store keeps nothing of its own that is older than this. */
  before: number;
}

/** An op extends this with the queries on its own tables, and lists the class in its `tables`. */
export class OpTables {
  /** The steps run in order when the tables are first used, and are counted under `name`. Never edit a released step. */
  static readonly migrations?: { name: string; steps: readonly string[] };
  protected readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  /** Deletes old rows. It is called even while the op is off. */
  prune?(times: PruneTimes): void;
  /** Drops what came from the fleet, when the device leaves it. */
  forgetFleet?(): void;
}

export type OpTablesList = readonly (typeof OpTables)[];
