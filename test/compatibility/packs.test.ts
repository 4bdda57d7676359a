// A release that only names packs is taken by a device of 0.1.0, and newer devices get the packs' whole rules.
import * as v from 'valibot';
import { afterAll, expect, test } from 'vitest';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { forOlderDevices } from '../../relay/policy/older-devices.ts';
import { PackName } from '../../schema/policy.ts';
import { FEATURE_LEVEL, openRelease, Release } from '../../schema/release.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { createJudge, createProject, labelledCases } from '../support/judge.ts';
import { Release as FirstRelease } from './schema-0.1.0/release.ts';
import { readSets } from './sets.ts';

const policyWith = (text) => compilePolicy(`version: 1\nmode: enforce\n${text}`, 'p.yaml').policy;
const content = {
  stable: policyWith(`packs: [${PackName.options}]\npack_rules: { safety/git-clean: { action: ask } }`),
  candidate: policyWith('teams: { sre: { packs: [safety] } }'),
};
const header = { format: 1, fleet: 'ours', serial: 1, created_at: '2026-01-01T00:00:00.000Z' };
const signed = { ...header, ...forOlderDevices(Release, content) };
const project = createProject();
afterAll(project.remove);

async function opened(release) {
  const keys = await generateKeyPair();
  return openRelease(await sign('release', release, keys), { publicKey: keys.public_key, fleet: 'ours', minSerial: 0 });
}

test('0.1.0 reads the release, though it could not read the whole rules', () => {
  expect(v.safeParse(FirstRelease, JSON.parse(JSON.stringify(signed))).issues).toBeUndefined();
  expect(v.is(FirstRelease, { ...signed, ...content })).toBe(false);
});

test('every rule that 0.1.0 stored still matches, in its older form, all that it matched', () => {
  const { json } = readSets().find(({ version }) => version === '0.1.0');
  const rules = json('device/user-policy.json').policy.rules.filter(({ id }) => id.startsWith('safety/'));
  const [before, after] = [rules, signed.stable.rules].map((some) => createJudge(some, project.world));
  const cases = ['safety.jsonl', 'safety-more.txt', 'safety-wider.txt'].flatMap(labelledCases);
  const hits = cases.flatMap(({ command }) => before.hits(command).map(({ rule }) => [command, rule.id]));
  expect(hits.length).toBeGreaterThan(500);
  expect(hits.filter(([command, id]) => !after.hits(command).some(({ rule }) => rule.id === id))).toEqual([]);
});

test('this version gets the policies back as they were compiled', async () => {
  expect(await opened(signed)).toEqual({ release: { ...header, level: 1, ...content } });
});

test("0.1.0 reads a release that names a team's leads, and this version gets them back", async () => {
  const stable = policyWith(`ops: { mail: {} }\nteams: { web: { leads: { Ana: ${'A'.repeat(43)} } } }`);
  // The copy of 0.1.0's schema leaves ops out.
  const led = { stable: { ...stable, ops: {} } };
  const release = { ...header, ...forOlderDevices(Release, led) };
  expect([v.is(FirstRelease, release), v.is(FirstRelease, { ...release, ...led })]).toEqual([true, false]);
  expect(await opened(release)).toEqual({ release: { ...header, level: 1, ...led } });
});

test('leads of a team that the policy lacks are given to no other', async () => {
  const team_leads = [{ field: 'candidate', team: '__proto__', leads: { Eve: 'A'.repeat(43) } }];
  const { release } = await opened({ ...signed, team_leads });
  expect(release.candidate.teams.sre.leads).toBeUndefined();
});

test('a rule of a later level is passed over', async () => {
  const later = { level: FEATURE_LEVEL + 1, rule: 'in a form that is still to come' };
  const { release } = await opened({ ...signed, newer_rules: [...signed.newer_rules, later] });
  expect(release).toMatchObject(content);
});

test("a policy's own rule is never weakened, so it raises the release's level", () => {
  const stable = policyWith(
    'rules: [{ id: a, action: deny, reason: No., match: { write: { path: a, loses: true } } }]',
  );
  expect(forOlderDevices(Release, { stable })).toEqual({ level: 2, stable });
});
