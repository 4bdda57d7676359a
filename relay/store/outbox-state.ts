import type { Health } from '../../schema/api.ts';
import type { Home } from '../host/home.ts';
import type { Store } from './store.ts';
import { readTally } from './tally.ts';

/** What waits to go up, and what never will. */
export const outboxState = (home: Home, { records, facts }: Store): Health['outbox'] => ({
  pending: records.pendingCount(),
  lost: facts.get('lost') + readTally(home.tally),
  ...(facts.get('lost_unknown') && { lost_unknown: true }),
});
