// Records that were still waiting when the device left a fleet. They go up if it joins that fleet again, and to no other.
import type { Store } from './store.ts';

/** Stands for a fleet whose name was lost with the device's files. */
const UNKNOWN_FLEET = '';

/** Empties the outbox, and gives how many records it held. They stay in the local log. */
export function withholdOutbox({ db, records, activity }: Store, fleet: string | undefined): number {
  activity.withhold(fleet ?? UNKNOWN_FLEET);
  if (fleet) records.sealCounts();
  db.run("INSERT OR IGNORE INTO withheld SELECT ?, id FROM records WHERE delivery = 'pending'", fleet ?? UNKNOWN_FLEET);
  // The next fleet's release must not admit what was queued for this one.
  db.run('DELETE FROM unscoped');
  return records.withdrawPending();
}

/** Puts the fleet's records back in the outbox. Those that the log has dropped, or that name no fleet, count as lost. */
export function resumeOutbox({ db, facts, activity }: Store, fleet: string): void {
  db.transaction(() => {
    activity.resume(fleet, UNKNOWN_FLEET);
    const resumed = db.run(
      `UPDATE records SET delivery = 'pending'
       WHERE delivery = 'local' AND id IN (SELECT id FROM withheld WHERE fleet = ?)`,
      fleet,
    );
    const owed = db.run('DELETE FROM withheld WHERE fleet IN (?, ?)', fleet, UNKNOWN_FLEET);
    if (owed > resumed) facts.update('lost', (lost) => lost + owed - resumed);
  });
}
