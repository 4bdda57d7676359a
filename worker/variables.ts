import * as v from 'valibot';

/** Trimmed, since a secret that was piped in ends with a newline. Blank counts as unset. */
export const variable = <Output>(schema: v.GenericSchema<string, Output>) =>
  v.pipe(
    v.optional(v.union([v.string(), v.number()], 'Expected text'), ''),
    v.transform((value) => String(value).trim() || undefined),
    v.optional(schema),
  );
