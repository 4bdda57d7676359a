import * as v from 'valibot';
import { optional, PathGlob } from '../match.ts';

/** A key with a default. The compiler fills it in, so a release means the same to every version of the relay. */
export const setting = <S extends v.GenericSchema>(schema: S, fallback: v.InferInput<S>, description: string) =>
  v.optional(v.pipe(schema, v.description(description)), fallback as NonNullable<v.InferInput<S>>);

/** An op's settings: its own, and those that every op has. */
export const opSettings = <E extends v.ObjectEntries>(description: string, entries: E) =>
  optional(
    v.strictObject({
      enabled: optional(v.boolean(), 'false turns the op off.'),
      mode: optional(v.picklist(['observe', 'enforce']), 'observe logs what the op would block, and blocks nothing.'),
      ...entries,
    }),
    description,
  );

export const strict = (description: string) => setting(v.boolean(), false, description);

export const between = (min: number, max: number) => {
  const message = `Expected a whole number from ${min} to ${max}`;
  return v.pipe(v.number(message), v.integer(message), v.minValue(min, message), v.maxValue(max, message));
};

export const prose = (maxLength: number) =>
  v.pipe(
    v.string(),
    v.trim(),
    v.minLength(1, 'It cannot be empty'),
    v.maxLength(maxLength, `It is at most ${maxLength} characters`),
  );

export const Paths = v.array(PathGlob);

/** A program and its arguments, never a shell line. */
export const Argv = v.pipe(v.array(v.string()), v.minLength(1, 'Name a program'));
