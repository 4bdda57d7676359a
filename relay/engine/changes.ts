import type { RecordBody } from '../../schema/record.ts';
import type { OpFailure, OpStore, OpWrite, StateUpdate } from '../store/store.ts';
import type { RecordOptions, Requests } from './op.ts';

/** All that one event leaves behind, gathered so that it can be committed at once. */
export class Changes implements Requests {
  readonly updates: StateUpdate[] = [];
  readonly records: ({ body: RecordBody } & RecordOptions)[] = [];
  readonly writes: OpWrite[] = [];
  readonly effects: { op: string; effect: () => void }[] = [];
  readonly notices: string[] = [];
  readonly opFailures: OpFailure[] = [];
  /** Rules depend on what is remembered, so the call may go ahead only once that is stored. */
  isBinding = false;
  readonly #op: string;

  /** A write or an effect that fails is reported under the name `op`. */
  constructor(op: string = 'pipeline') {
    this.#op = op;
  }

  remember = (key: string, update: (stored: unknown) => unknown): void => {
    this.updates.push({ key, update });
  };

  record = (body: RecordBody, options: RecordOptions = { upload: true }): void => {
    this.records.push({ body, ...options });
  };

  write = (change: (store: OpStore) => void): void => {
    this.writes.push({ op: this.#op, change });
  };

  afterCommit = (effect: () => void): void => {
    this.effects.push({ op: this.#op, effect });
  };

  notify = (text: string): void => {
    this.notices.push(text);
  };

  absorb(other: Changes): void {
    this.updates.push(...other.updates);
    this.records.push(...other.records);
    this.writes.push(...other.writes);
    this.effects.push(...other.effects);
    this.notices.push(...other.notices);
  }
}
