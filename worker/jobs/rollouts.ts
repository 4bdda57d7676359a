import { sweepBacktests } from '../store/backtests.ts';
import { sweepTallies } from '../store/rollout-tallies.ts';
import { reviewRollout } from '../store/rollouts.ts';
import type { Job } from './job.ts';

/** Halts or advances the running rollout, and clears up after those that ended and after closed backtests. */
export const rolloutJob: Job = {
  name: 'rollout',
  async run({ db, now }) {
    await reviewRollout(db, now);
    await db.batch([sweepTallies(db), ...sweepBacktests(db, now)]);
  },
};
