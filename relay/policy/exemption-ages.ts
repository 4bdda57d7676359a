// How long each exception and override has run. The wall clock can be set back, and the machine's uptime stands still
// while a virtual machine is paused, so an exemption's age is the greater of the two counts, and never falls.
import { hostname, uptime } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Exemption } from '../engine/exemptions.ts';
import { readJson, removeFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';

/** Some systems count their uptime in whole seconds, so smaller differences mean nothing. */
const UPTIME_STEP_MS = 1000;

/** The greatest age seen, and the uptime at which the exemption began. Machines that share a home differ in their uptime. */
const Mark = v.object({ age: v.number(), host: v.string(), began: v.number() });
type Mark = v.InferOutput<typeof Mark>;

const pathIn = (home: Home): string => join(home.root, 'exemption-ages.json');

function readMarks(home: Home): Map<string, Mark> {
  try {
    const file = readJson(pathIn(home), v.object({ format: v.literal(1), marks: v.record(v.string(), Mark) }), '');
    return new Map(Object.entries(file?.marks ?? {}));
  } catch {
    return new Map();
  }
}

function writeMarks(home: Home, marks: Map<string, Mark>): void {
  try {
    if (marks.size === 0) removeFile(pathIn(home));
    else writeJson(pathIn(home), { format: 1, marks: Object.fromEntries(marks) });
  } catch {
    // A full or read-only disk must not change a verdict.
  }
}

function advance(exemption: Exemption, mark: Mark | undefined, now: number): Mark {
  const [host, up] = [hostname(), Math.round(1000 * uptime())];
  const began = mark?.host === host ? mark.began : Infinity;
  const age = Math.max(now - exemption.from, mark?.age ?? 0, up - began - UPTIME_STEP_MS);
  // After a restart, or a leap of the clock, the uptime counts on from the age that was reached.
  return { age, host, began: Math.min(began, up - age) };
}

/** Restates each exemption's times on the clock as it reads now. It must be given all that the device holds. */
export function onPresentClock(home: Home, exemptions: readonly Exemption[], now: number): Exemption[] {
  const before = readMarks(home);
  const marks = new Map<string, Mark>();
  const moved = exemptions.map((exemption) => {
    const [key, length] = [`${exemption.by} ${exemption.id}`, exemption.until - exemption.from];
    const old = before.get(key);
    const mark = advance(exemption, old, now);
    marks.set(key, old && (old.age >= length || (mark.age === old.age && mark.began === old.began)) ? old : mark);
    return { ...exemption, from: now - mark.age, until: now - mark.age + length };
  });
  if (marks.size !== before.size || [...marks].some(([key, mark]) => mark !== before.get(key))) writeMarks(home, marks);
  return moved;
}
