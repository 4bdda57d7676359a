// Adds entries to a JSON settings file and notes which were new, so that only those are ever removed.
import * as v from 'valibot';
import { append, remove } from '../../agents/formats/json-text.ts';
import { isObject, parseValidJson } from '../../agents/formats/settings-file.ts';
import { UserError } from '../../base/errors.ts';

/** `item` is a member of the list at the keys, and `value` is what they hold. With neither, it is a list or object. */
export const OwnEntry = v.object({
  keys: v.array(v.string()),
  item: v.optional(v.string()),
  value: v.optional(v.union([v.boolean(), v.string()])),
});
export type OwnEntry = v.InferOutput<typeof OwnEntry>;

/** By dotted key: a switch, or the items that a list must have. */
export type Wanted = Record<string, boolean | string | readonly string[]>;

export const valueAt = (settings: unknown, keys: readonly string[]): unknown =>
  keys.reduce((value, key) => (isObject(value) ? value[key] : undefined), settings);

/** Whatever the user has changed or added to since stays. */
export function withoutOwn(original: string, entries: readonly OwnEntry[]): string {
  let text = original;
  for (const { keys, item, value } of entries.toReversed()) {
    const present = valueAt(parseValidJson(text), keys);
    if (item !== undefined) {
      if (Array.isArray(present) && present.includes(item)) text = remove(text, [...keys, present.indexOf(item)]);
    } else if (value === undefined ? ['{}', '[]'].includes(JSON.stringify(present)) : present === value) {
      text = remove(text, keys);
    }
  }
  return text;
}

/** A switch that the user has set keeps the user's value. */
export function withOwn(original: string, wanted: Wanted): { text: string; entries: OwnEntry[] } {
  let text = original;
  const entries: OwnEntry[] = [];
  function ensure(keys: string[], initial: boolean | string | object): unknown {
    if (keys.length > 1 && !isObject(ensure(keys.slice(0, -1), {})))
      throw new UserError(`"${keys.slice(0, -1).join('.')}" must be an object.`);
    const present = valueAt(parseValidJson(text), keys);
    if (present !== undefined) return present;
    text = append(text, keys.slice(0, -1), initial, keys.at(-1));
    entries.push(typeof initial === 'object' ? { keys } : { keys, value: initial });
    return initial;
  }
  for (const [dotted, value] of Object.entries(wanted)) {
    const keys = dotted.split('.');
    if (typeof value !== 'object') ensure(keys, value);
    else if (value.length > 0) {
      const list = ensure(keys, []);
      if (!Array.isArray(list)) throw new UserError(`"${dotted}" must be a list.`);
      for (const item of new Set(value.filter((one) => !list.includes(one)))) {
        text = append(text, keys, item);
        entries.push({ keys, item });
      }
    }
  }
  return { text, entries };
}
