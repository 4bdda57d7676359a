// No hook fires when a person declines a call, so a call whose end was never reported may not have run at all.
import { dirname } from 'node:path';
import type { Save } from './archive.ts';
import { type Surroundings, statOf } from './collector.ts';
import { differences } from './compare.ts';

/** What differs from such a call's copy. If an ordinary edit would explain all of it, the save is marked as doubtful. */
export async function takenByUnreported(pending: Save, around: Surroundings): Promise<Save> {
  const taken = await differences(pending, around);
  const hasRun =
    pending.overwrites ||
    taken.refs.length > 0 ||
    taken.files.some(({ path }) => !statOf(path)) ||
    taken.files.some(({ path }) => around.world.repository(dirname(path))?.isCommitted(path));
  return { ...pending, ...taken, ...(!hasRun && { isDoubtful: true }) };
}
