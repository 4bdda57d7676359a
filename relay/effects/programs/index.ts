import type { Programs } from './row.ts';

/** Every family of the table. A program has one row, in one family. */
export const families: readonly Programs[] = [];
