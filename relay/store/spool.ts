// Where records wait while the database is locked or damaged: a file for each event.
import { join } from 'node:path';
import * as v from 'valibot';
import { ActivityEntry } from '../../schema/activity.ts';
import { RecordBase, RecordBody } from '../../schema/record.ts';
import { UserError } from '../base/errors.ts';
import { realDisk } from '../host/disk.ts';
import { readJson, removeFile, writeJson } from '../host/files.ts';
import type { Entry, Store } from './store.ts';

const Spooled = v.object({
  callId: v.string(),
  at: v.number(),
  agent: v.string(),
  answer: v.string(),
  records: v.array(v.object({ record: v.intersect([RecordBase, RecordBody]), upload: v.boolean() })),
  activity: v.optional(v.omit(ActivityEntry, ['seq'])),
});

/** Returns whether the event is new to the spool. */
export function spool(folder: string, entry: Entry): boolean {
  const path = join(folder, `${entry.callId}.json`);
  if (realDisk.kind(path)) return false;
  writeJson(path, entry);
  return true;
}

export function drainSpool(folder: string, store: Store): void {
  for (const name of realDisk.list(folder).filter((file) => file.endsWith('.json'))) {
    const path = join(folder, name);
    try {
      const entry = readJson(path, Spooled, '');
      if (entry) store.commit(entry);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      store.facts.update('lost', (lost) => lost + 1);
    }
    removeFile(path);
  }
}
