// Files, not the store: a rule that was lifted stays so while the store is locked or damaged.
import * as v from 'valibot';
import { Id, Timestamp } from '../../schema/common.ts';
import { ExceptionNotice } from '../../schema/exception.ts';
import { isActive, type Layer } from '../engine/layer.ts';
import { endOf, type Lift } from '../engine/lifts.ts';
import { readJson, removeFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';

/** `from` is set for a grant: its `decided_at`, or when it first came if that was earlier. */
const HeldException = v.object({ ...ExceptionNotice.entries, from: v.nullable(Timestamp) });
export type HeldException = v.InferOutput<typeof HeldException>;

const Override = v.object({ id: Id, rule: v.string(), from: Timestamp, expires_at: Timestamp });
export type Override = v.InferOutput<typeof Override>;

/** A damaged file lifts nothing, and the next write replaces it. */
function readItems<Item extends v.GenericSchema>(path: string, item: Item): v.InferOutput<Item>[] {
  try {
    return readJson(path, v.object({ format: v.literal(1), items: v.array(item) }), '')?.items ?? [];
  } catch {
    return [];
  }
}

const writeItems = (path: string, items: object[]): void =>
  items.length > 0 ? writeJson(path, { format: 1, items }) : removeFile(path);

export const readExceptions = (home: Home): HeldException[] => readItems(home.exceptions, HeldException);
export const writeExceptions = (home: Home, items: HeldException[]): void => writeItems(home.exceptions, items);

export const readOverrides = (home: Home): Override[] => readItems(home.overrides, Override);
export const writeOverrides = (home: Home, items: Override[]): void => writeItems(home.overrides, items);

export function readLifts(home: Home): Lift[] {
  const asLifts = (by: Lift['by'], items: (HeldException | Override)[]): Lift[] =>
    items.flatMap(({ id, rule, from, expires_at }) =>
      from ? [{ by, id, rule, from: Date.parse(from), until: Date.parse(expires_at) }] : [],
    );
  return [...asLifts('exception', readExceptions(home)), ...asLifts('override', readOverrides(home))];
}

/** Those that lift a rule of these policies now, each with `until` cut to what they allow. */
export function liftsInForce(home: Home, layers: readonly Layer[], now: number): Lift[] {
  return readLifts(home).flatMap((lift) => {
    const ends = layers
      .filter(isActive)
      .flatMap(({ name, policy }) => policy.rules.map((rule) => endOf(lift, rule, name)));
    const until = Math.max(lift.from, ...ends);
    return lift.from <= now && now < until ? [{ ...lift, until }] : [];
  });
}
