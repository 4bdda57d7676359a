// Exceptions and overrides are kept in files, so that they still apply while the database is locked or damaged.
import * as v from 'valibot';
import { Id, Timestamp } from '../../schema/common.ts';
import { ExceptionNotice, Targets } from '../../schema/exception.ts';
import { type Exemption, endOf } from '../engine/exemptions.ts';
import { isActive, type Layer } from '../engine/layer.ts';
import { readJson, removeFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { onPresentClock } from './exemption-ages.ts';
import { coverageOf } from './target-keys.ts';

/** `from` is set for a grant: when it began, by this device's clock. Its other times are by the server's. */
const HeldException = v.object({ ...ExceptionNotice.entries, from: v.nullable(Timestamp) });
export type HeldException = v.InferOutput<typeof HeldException>;

const Override = v.object({
  id: Id,
  rule: v.string(),
  from: Timestamp,
  expires_at: Timestamp,
  only: v.optional(Targets),
});
export type Override = v.InferOutput<typeof Override>;

/** A damaged file lifts nothing, and the next write replaces it. */
function readItems<Item extends v.GenericSchema>(path: string, item: Item): v.InferOutput<Item>[] {
  try {
    const list = v.array(item);
    const file = readJson(path, v.object({ format: v.literal(1), items: list, narrow: v.optional(list) }), '');
    return [...(file?.items ?? []), ...(file?.narrow ?? [])];
  } catch {
    return [];
  }
}

function writeItems(home: Home, path: string, items: (HeldException | Override)[], now: number): void {
  // Release 0.1.0 reads only `items`, and would take a narrow one there to lift the whole rule.
  const { whole = [], narrow } = Object.groupBy(items, ({ only }) => (only ? 'narrow' : 'whole'));
  if (items.length > 0) writeJson(path, { format: 1, items: whole, narrow });
  else removeFile(path);
  // Reading a new exemption starts the count of its age.
  readExemptions(home, now);
}

export const readExceptions = (home: Home): HeldException[] => readItems(home.exceptions, HeldException);
export const writeExceptions = (home: Home, items: HeldException[], now: number = Date.now()): void =>
  writeItems(home, home.exceptions, items, now);

export const readOverrides = (home: Home): Override[] => readItems(home.overrides, Override);
export const writeOverrides = (home: Home, items: Override[], now: number = Date.now()): void =>
  writeItems(home, home.overrides, items, now);

/** Every exemption that is held, ended or not, with its times on the clock that gave `now`. */
export function readExemptions(home: Home, now: number = Date.now()): Exemption[] {
  const grants = readExceptions(home).flatMap(({ id, rule, from, decided_at, expires_at, only }): Exemption[] => {
    if (!from || !decided_at) return [];
    const length = Date.parse(expires_at) - Date.parse(decided_at);
    return [
      {
        by: 'exception',
        id,
        rule,
        from: Date.parse(from),
        until: Date.parse(from) + length,
        ...coverageOf(home, only),
      },
    ];
  });
  const overrides = readOverrides(home).map(
    ({ id, rule, from, expires_at, only }): Exemption => ({
      by: 'override',
      id,
      rule,
      from: Date.parse(from),
      until: Date.parse(expires_at),
      ...coverageOf(home, only),
    }),
  );
  return onPresentClock(home, [...grants, ...overrides], now);
}

/** The ids of the exemptions whose time has not run out. */
export const runningExemptions = (home: Home, now: number): Set<string> =>
  new Set(readExemptions(home, now).flatMap(({ id, until }) => (now < until ? [id] : [])));

/** Those that lift a rule of these policies now, each with `until` cut to what they allow. */
export function exemptionsInForce(home: Home, layers: readonly Layer[], now: number): Exemption[] {
  return readExemptions(home, now).flatMap((exemption) => {
    const ends = layers
      .filter(isActive)
      .flatMap(({ name, policy }) => policy.rules.map((rule) => endOf(exemption, rule, name)));
    const until = Math.max(exemption.from, ...ends);
    return exemption.from <= now && now < until ? [{ ...exemption, until }] : [];
  });
}
