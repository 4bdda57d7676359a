import * as v from 'valibot';
import { Match } from '../../schema/match.ts';
import { keysOf } from '../rules/match-keys.ts';
import type { Shape } from './read-document.ts';

/**
 * The lowest feature level that can enforce a release, a draft or a policy: the highest that its match keys, and its
 * fields marked with `sinceLevel`, declare. Older devices thus keep taking releases that use nothing new.
 */
export function featureLevelOf(schema: Shape, value: unknown): number {
  if (value === undefined) return 1;
  let { level = 1 } = v.getMetadata(schema) as { level?: number };
  if (schema.entries === (Match as Shape).entries) {
    for (const { entry } of keysOf(value as Match)) level = Math.max(level, entry.level);
  }
  for (const [inner, part] of partsOf(schema, value)) level = Math.max(level, featureLevelOf(inner, part));
  return level;
}

/** What a value is made of, each part with its own schema. */
function partsOf(schema: Shape, value: unknown): [Shape, unknown][] {
  const choices = (schema.options ?? []) as Shape[];
  const isUnion = schema.type === 'union' || schema.type === 'variant';
  const inner = isUnion ? choices.find((choice) => v.is(choice, value)) : (schema.wrapped ?? schema.getter?.(value));
  if (inner) return [[inner, value]];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, part]): [Shape, unknown][] => {
    const shape = schema.entries?.[key] ?? schema.item ?? schema.value;
    return shape ? [[shape, part]] : [];
  });
}
