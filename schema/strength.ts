// How much a finding is worth. Devices and the server reckon it alike.
import type { FINDING_SOURCES } from './ops/coordination.ts';

export type FindingSource = (typeof FINDING_SOURCES)[number];

/** A note starts strongest, because it was written to be remembered. */
export const FIRST_STRENGTH: Record<FindingSource, number> = { note: 1, gear: 0.8, journal: 0.6 };
export const CONFIRMATION = 0.5;
export const MAX_STRENGTH = 3;
