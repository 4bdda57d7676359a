import { writeFileSync } from 'node:fs';
import { type JsonSchema, toJsonSchema } from '@valibot/to-json-schema';
import { isPatternList, type Shape } from '../relay/policy/read-document.ts';
import { Match } from '../schema/match.ts';
import { Ops } from '../schema/ops.ts';
import { Example, ListReference, Policy, Rule } from '../schema/policy.ts';

const LIST = { $ref: '#/$defs/ListReference' };

/** What editors check a policy against. Checks that JSON Schema cannot express are left to the compiler. */
export const policyJsonSchema = {
  title: 'Holdgate policy',
  ...toJsonSchema(Policy, {
    typeMode: 'input',
    errorMode: 'ignore',
    definitions: { Match, ListReference, Example, Rule, Ops },
    overrideSchema: ({ valibotSchema, jsonSchema }) =>
      isPatternList(valibotSchema as Shape)
        ? { anyOf: [{ ...jsonSchema, items: { anyOf: [jsonSchema.items as JsonSchema, LIST] } }, LIST] }
        : undefined,
    // A JSON Schema pattern has no flags, so \p{L} would mean something else there.
    overrideAction: ({ valibotAction, jsonSchema: { pattern, ...rest } }) =>
      valibotAction.type === 'regex' && pattern?.includes('\\p{') ? { ...rest, pattern: undefined } : undefined,
  }),
};

if (import.meta.main) {
  const file = new URL('../schema/holdgate.schema.json', import.meta.url);
  writeFileSync(file, `${JSON.stringify(policyJsonSchema, null, 2)}\n`);
}
