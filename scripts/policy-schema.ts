import { writeFileSync } from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import { Match } from '../schema/match.ts';
import { Policy } from '../schema/policy.ts';

/** What editors check a policy against. Checks that JSON Schema cannot express are left to the compiler. */
export const policyJsonSchema = {
  title: 'Holdgate policy',
  ...toJsonSchema(Policy, {
    typeMode: 'input',
    errorMode: 'ignore',
    definitions: { Match },
    // A JSON Schema pattern has no flags, so \p{L} would mean something else there.
    overrideAction: ({ valibotAction, jsonSchema: { pattern, ...rest } }) =>
      valibotAction.type === 'regex' && pattern?.includes('\\p{') ? { ...rest, pattern: undefined } : undefined,
  }),
};

if (import.meta.main) {
  const file = new URL('../schema/holdgate.schema.json', import.meta.url);
  writeFileSync(file, `${JSON.stringify(policyJsonSchema, null, 2)}\n`);
}
