import type { FleetRecord } from '../../../schema/record.ts';
import type { World } from '../../effects/world.ts';
import type { OpStore } from '../../store/store.ts';

export type JournalEntry = Extract<FleetRecord, { kind: 'journal' | 'note' }>;

export interface JournalQuery {
  kind: JournalEntry['kind'];
  /** All must occur, in any letter case. */
  words?: readonly string[];
  session?: string | undefined;
  since?: string | undefined;
  /** Keeps to the repository at hand, where there is one. */
  world?: World | undefined;
  limit: number;
}

const folded = (text: string): string => text.normalize('NFC').toLowerCase();

/** The newest that match, oldest first. */
export function searchJournal(store: OpStore, { words = [], world, limit, ...query }: JournalQuery): JournalEntry[] {
  const repository = world?.repository(world.roots[0]);
  const sought = words.flatMap((phrase) => folded(phrase).split(/\s+/));
  return store.records
    .list({ ...query, limit: Number.MAX_SAFE_INTEGER })
    .map(({ record }) => record as JournalEntry)
    .filter((found) => {
      const text = folded(found.kind === 'journal' ? `${found.subagent} ${found.task} ${found.text}` : found.text);
      return (!repository || found.repo === repository.name) && sought.every((word) => text.includes(word));
    })
    .slice(-limit);
}
