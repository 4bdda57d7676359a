// Whether a candidate does worse than stable. Devices are the unit, not calls: one person's calls are far from
// independent, and so no device, however loud, has more than one vote.
import type { CohortEvidence, Evidence } from '../schema/rollout.ts';

/** One device's calls under one variant. `refused` includes suppressed refusals. */
export interface Tally {
  calls: number;
  refused: number;
  errors: number;
}

type Measure = 'refused' | 'errors';

/** A device with fewer calls counts as evidence against a candidate, but never in its favour. */
export const MIN_CALLS_AS_EVIDENCE = 50;

const MOST_WITNESSES = 100;

/** How many must have tried the candidate before a stage of that size is left. */
export const witnessesNeeded = (stageDevices: number): number =>
  Math.max(1, Math.min(Math.ceil(stageDevices / 2), MOST_WITNESSES));

const LEAST_USUAL_RATE = 0.002;
const ERROR_TOLERANCE = 0.005;
/** Calls beyond this number add no confidence to a device's refusal rate. */
const MOST_CALLS = 1000;
const DEVICE_CHANCE = 0.02;
/** The share of devices that may see more refusals than before, since a new rule is expected to refuse something. */
const SHARE_MARGIN = 0.05;
const HALT_CHANCE = 0.005;
const DOUBT_CHANCE = 0.05;

/** The binomial chance of `hits` or more in `trials`. */
function chanceOfAtLeast(hits: number, trials: number, rate: number): number {
  if (rate >= 1) return 1;
  let logTerm = trials * Math.log1p(-rate);
  let fewer = 0;
  for (let count = 0; count < hits; count++) {
    fewer += Math.exp(logTerm);
    logTerm += Math.log(((trials - count) / (count + 1)) * (rate / (1 - rate)));
  }
  return 1 - fewer;
}

/** The rate that three quarters of the devices stay within. */
function usualRate(tallies: Tally[], measure: Measure): number {
  const rates = tallies.map((tally) => tally[measure] / tally.calls).sort((a, b) => a - b);
  return Math.max(rates[Math.floor(0.75 * (rates.length - 1))] ?? 0, LEAST_USUAL_RATE);
}

function standsOut(hits: number, calls: number, usual: number, tolerance: number): boolean {
  if (hits < 2 || hits / calls <= usual + tolerance) return false;
  const trials = Math.min(calls, MOST_CALLS);
  return chanceOfAtLeast(Math.round((hits * trials) / calls), trials, usual) < DEVICE_CHANCE;
}

function compare(stable: Tally[], candidate: Tally[], measure: Measure, tolerance: number) {
  const usual = usualRate(stable, measure);
  const measured = (tallies: Tally[]): CohortEvidence[Measure] => ({
    count: tallies.reduce((sum, tally) => sum + tally[measure], 0),
    standing_out: tallies.filter((tally) => standsOut(tally[measure], tally.calls, usual, tolerance)).length,
  });
  const [before, after] = [measured(stable), measured(candidate)];
  // Adding a half stops a small stable cohort without refusals from being read as a rate of exactly zero.
  const expectedShare = (before.standing_out + 0.5) / (stable.length + 1) + SHARE_MARGIN;
  const comparable = stable.length > 0 && after.standing_out >= 2;
  const chance = comparable ? chanceOfAtLeast(after.standing_out, candidate.length, expectedShare) : 1;
  const finding =
    `${after.standing_out} of ${candidate.length} devices on the candidate had more than ` +
    `${(100 * (usual + tolerance)).toFixed(1)}% of their calls ${measure === 'refused' ? 'refused' : 'end in errors'}, ` +
    `against ${before.standing_out} of ${stable.length} on stable.`;
  return { stable: before, candidate: after, chance, finding };
}

/** `tolerance` is in percentage points. */
export function weigh(cohorts: { stable: Tally[]; candidate: Tally[] }, tolerance: number): Evidence {
  const refused = compare(cohorts.stable, cohorts.candidate, 'refused', tolerance / 100);
  const errors = compare(cohorts.stable, cohorts.candidate, 'errors', ERROR_TOLERANCE);
  const summary = (variant: keyof typeof cohorts): CohortEvidence => ({
    devices: cohorts[variant].length,
    witnesses: cohorts[variant].filter(({ calls }) => calls >= MIN_CALLS_AS_EVIDENCE).length,
    calls: cohorts[variant].reduce((sum, { calls }) => sum + calls, 0),
    refused: refused[variant],
    errors: errors[variant],
  });
  const sides = { stable: summary('stable'), candidate: summary('candidate') };
  const { chance, finding } = errors.chance < refused.chance ? errors : refused;
  if (chance >= DOUBT_CHANCE) return { ...sides, verdict: 'fine', finding: null };
  return { ...sides, verdict: chance < HALT_CHANCE ? 'worse' : 'doubtful', finding };
}
