import { gatherWords } from '../store/board-words.ts';
import type { Job } from './job.ts';
import { isSweepMinute } from './retention.ts';

export const boardWords: Job = {
  name: 'board words',
  async run({ db, now }) {
    // Retention takes many of that minute's 50 queries.
    if (!isSweepMinute(now)) await gatherWords(db);
  },
};
