import * as v from 'valibot';

const Patterns = v.union([v.string(), v.array(v.string())]);

export const Match = v.strictObject({
  tool: v.optional(Patterns),
  read: v.optional(Patterns),
  write: v.optional(Patterns),
  run: v.optional(v.strictObject({ program: v.optional(Patterns), subcommand: v.optional(Patterns) })),
});
export type Match = v.InferOutput<typeof Match>;
