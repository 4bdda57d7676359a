// Release 0.1.0 queued records from every repository while a device held no release, and so knew no scope.
// A migration takes them out of the outbox, and they wait here for a release to say which are the fleet's.
import { readFleetPolicy } from '../policy/fleet-policy.ts';
import { createNameMatcher } from '../rules/name-matcher.ts';
import { limitedScope } from '../rules/scope.ts';
import type { Device } from '../store/device.ts';

/** Queues those that the release in force has in scope. The others stay in the local log. */
export async function queueUnscopedRecords({ home, store }: Device): Promise<void> {
  if (!store.get().db.get('SELECT 1 FROM unscoped LIMIT 1')) return;
  const fleet = await readFleetPolicy(home).catch(() => undefined);
  if (!fleet) return;
  const scope = limitedScope(fleet.policy);
  const admits = scope ? createNameMatcher(scope.repos, { ignoreCase: true }) : () => true;
  const { db } = store.get();
  db.transaction(() => {
    const waiting = db.all<{ seq: number; repo: string | null }>(
      "SELECT seq, json ->> 'repo' AS repo FROM records WHERE id IN (SELECT id FROM unscoped)",
    );
    for (const { seq } of waiting.filter(({ repo }) => admits(repo ?? undefined))) {
      db.run(
        "UPDATE records SET delivery = 'pending', json = iif(?, json_replace(json, '$.evidence', ''), json) WHERE seq = ?",
        Number(fleet.policy.privacy?.evidence === false),
        seq,
      );
    }
    db.run('DELETE FROM unscoped');
  });
}
