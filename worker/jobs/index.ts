import { rootCause } from '../errors.ts';
import { readSettings, type Services } from '../services.ts';
import { archive } from './archive.ts';
import { boardWords } from './board-words.ts';
import { delivery } from './delivery.ts';
import { eviction } from './eviction.ts';
import { expireDevices } from './expire-devices.ts';
import type { Job } from './job.ts';
import { erasure, retention } from './retention.ts';
import { rolloutJob } from './rollouts.ts';

/** In the order in which they run. Those that raise events come before delivery. The archive takes the most CPU. */
const JOBS: Job[] = [rolloutJob, expireDevices, erasure, retention, eviction, delivery, boardWords, archive];

/** Runs every job once, whatever becomes of the others, and gives the names of those that failed. */
export async function runJobs({ db, variables, clock, databaseBytes, disk, bucket }: Services): Promise<string[]> {
  const settings = readSettings(variables);
  if (!settings.adminToken) return [];
  const failed: string[] = [];
  for (const { name, run } of JOBS) {
    try {
      await run({ db, settings, databaseBytes, disk, bucket, now: clock() });
    } catch (error) {
      console.error(`the ${name} job failed:`, rootCause(error));
      failed.push(name);
    }
  }
  return failed;
}
