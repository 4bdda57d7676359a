import { expect, test } from 'vitest';
import saved from '../../schema/holdgate.schema.json' with { type: 'json' };
import { policyJsonSchema } from '../../scripts/policy-schema.ts';

test('the JSON Schema is current (if not, run `npm run schema`)', () => {
  expect(saved).toEqual(policyJsonSchema);
});

test('the JSON Schema requires a version and a mode, and refuses unknown keys', () => {
  expect(saved).toMatchObject({ required: ['version', 'mode'], additionalProperties: false });
  expect(saved.$defs.Match.additionalProperties).toBe(false);
});
