import * as v from 'valibot';
import { expect, onTestFinished, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { featureLevelOf } from '../../../relay/policy/feature-level.ts';
import { MATCH_KEYS } from '../../../relay/rules/match-keys.ts';
import { Match, optional, sinceLevel } from '../../../schema/match.ts';
import { opSettings } from '../../../schema/ops/common.ts';
import { CompiledPolicy } from '../../../schema/policy.ts';
import { FEATURE_LEVEL } from '../../../schema/release.ts';

const rules = (match) => `rules: [{ id: a, action: deny, reason: No., match: ${match} }]`;

test.for([
  [rules('{ run: ls }'), 1],
  [rules('{ input: { branch: x } }'), 1],
  [rules('{ branch: main }'), 7],
  [rules('{ any: [{ run: ls }, { not: { all: [{ branch: main }] } }] }'), 7],
  [rules('{ run: ls, not: [{ branch: main }] }'), 7],
  [`teams: { sre: { ${rules('{ branch: main }')} } }`, 7],
  ['ops: { completion: {} }', 1],
  ['ops: { completion: { tests: { branch: main } } }', 7],
])('if "branch" had level 7, %s would have level %i', ([text, level]) => {
  const { branch } = MATCH_KEYS;
  MATCH_KEYS.branch = { ...branch, level: 7 };
  onTestFinished(() => void Object.assign(MATCH_KEYS, { branch }));
  const { policy } = compilePolicy(`version: 1\nmode: enforce\n${text}`, 'p.yaml');
  expect(featureLevelOf(CompiledPolicy, policy)).toBe(level);
});

const Later = v.strictObject({
  op: sinceLevel(2, opSettings('An op.', { setting: optional(sinceLevel(3, v.boolean()), 'A setting.') })),
  hosts: v.optional(v.union([v.string(), sinceLevel(4, v.strictObject({ except: v.string() }))])),
  action: v.optional(v.union([v.picklist(['deny']), sinceLevel(5, v.literal('mask'))])),
});

test.for([
  [{ hosts: 'a', action: 'deny', op: undefined }, 1],
  [{ op: {} }, 2],
  [{ op: { setting: false } }, 3],
  [{ op: {}, hosts: { except: 'a' } }, 4],
  [{ action: 'mask' }, 5],
])('ops, fields and new forms of a value raise the level only when used: %j', ([value, level]) => {
  expect(featureLevelOf(Later, value)).toBe(level);
});

/** Each field and each fixed word that a signed policy can hold, with its level. */
function* features(schema, path = '', around = 1) {
  const level = Math.max(around, v.getMetadata(schema).level ?? 1);
  const within = (inner, name = '', least = 1) => features(inner, path + name, Math.max(level, least));
  if (schema.entries === Match.entries && path !== 'match') return yield { path, level };
  const inner = schema.wrapped ?? schema.getter?.() ?? schema.item ?? schema.value;
  if (inner) return yield* within(inner, schema.item ? '[]' : '');
  for (const [key, entry] of Object.entries(schema.entries ?? {})) {
    yield* within(entry, `.${key}`, path === 'match' ? (MATCH_KEYS[key]?.level ?? 1) : 1);
  }
  for (const option of schema.options ?? []) {
    yield* typeof option === 'object' ? within(option) : [{ path: `${path}=${option}`, level }];
  }
  if (!schema.entries && !schema.options) yield { path, level };
}

test('whatever a policy can say that 0.1.0 could not declares a level that this version has', async () => {
  const { teams, ...shared } = CompiledPolicy.entries;
  const team = v.omit(teams.value, ['rules', 'ops']);
  const all = [...features(v.object({ ...shared, team }), 'policy'), ...features(Match, 'match')];
  expect(all.filter(({ level }) => level > FEATURE_LEVEL)).toEqual([]);
  // This list is what 0.1.0 enforces, so never update it. Give the new field a level instead.
  const first = new Set(all.filter(({ level }) => level === 1).map(({ path }) => `${path}\n`));
  await expect([...first].sort().join('')).toMatchFileSnapshot('level-1-features.txt');
});
