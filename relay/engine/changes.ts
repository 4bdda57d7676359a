import type { RecordBody } from '../../schema/record.ts';
import type { Requests } from './op.ts';

/** All that one event leaves behind, gathered so that it can be committed at once. */
export class Changes implements Requests {
  readonly updates: { key: string; update: (stored: unknown) => unknown }[] = [];
  readonly records: { body: RecordBody; upload: boolean }[] = [];
  readonly notices: string[] = [];
  readonly opFailures: { op: string; problem: string }[] = [];

  remember = (key: string, update: (stored: unknown) => unknown): void => {
    this.updates.push({ key, update });
  };

  record = (body: RecordBody, { upload } = { upload: true }): void => {
    this.records.push({ body, upload });
  };

  notify = (text: string): void => {
    this.notices.push(text);
  };

  absorb(other: Changes): void {
    this.updates.push(...other.updates);
    this.records.push(...other.records);
    this.notices.push(...other.notices);
  }
}
