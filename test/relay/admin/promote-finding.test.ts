import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { compileFile } from '../../../relay/cli/policy-file.ts';
import { promoteFinding } from '../../../relay/cli/promote-finding.ts';
import { scratchFolder } from '../../support/machine.ts';

const folder = scratchFolder();
afterAll(() => rmSync(folder, { recursive: true }));
const file = join(folder, 'holdgate.yaml');

const TEXT = 'Retries: need a "key". # really\n\n  - mode: observe\n---\nlast';
const FINDING = { id: '7', repo: 'github.com/example/shop', team: 'web', teams: ['web'], text: `${TEXT}\u200b` };
const PACK = { name: 'finding-7', repos: [FINDING.repo], keywords: ['retry', '404'], text: TEXT };
const HEAD = '# Ours\nversion: 1\nmode: enforce\npacks: [safety]   # aligned\n';
const OLD = '{ name: old, text: Old., keywords: [a] }';

function promote(policy: string, promotion = { keywords: 'retry, 404' }) {
  writeFileSync(file, policy);
  promoteFinding(FINDING, file, promotion);
  return readFileSync(file, 'utf8');
}

test.each([
  `${HEAD}ops:\n  knowledge: { share: repo, findings: [note] } # why\n  exit_hold: {}\n`,
  `${HEAD}ops:\n  knowledge: {}`,
  `${HEAD}ops: { knowledge: { share: repo }, exit_hold: {} }\n`,
  `${HEAD}ops:\n    knowledge:\n        share: repo # why\n\n# Next\ncontact: me\n`,
  `${HEAD}ops:\n  knowledge:\n    packs: [${OLD}]\n`,
  `${HEAD}ops:\n  knowledge:\n    packs:\n    - name: old\n      keywords: [a]\n      text: |\n        Old.\n\n    share: repo\n`,
  `\ufeff${HEAD}ops:\n  knowledge:\n    packs:\n      - ${OLD}\n`.replaceAll('\n', '\r\n'),
  `${HEAD}ops:\n  knowledge: {}\nteams:\n  Web:\n    ops:\n      knowledge: { mode: enforce }\n`,
  JSON.stringify({ version: 1, mode: 'enforce', ops: { knowledge: { share: 'repo' } } }, null, 2),
])('the pack is added, and nothing else changes (%#)', (policy) => {
  writeFileSync(file, policy);
  const before = compileFile(file).policy;
  const edited = promote(policy);
  const after = compileFile(file).policy;
  for (const { ops } of [after, ...Object.values(after.teams)]) {
    expect(ops.knowledge.packs).toContainEqual(PACK);
    ops.knowledge.packs = ops.knowledge.packs.filter(({ name }) => name !== PACK.name);
  }
  expect(after).toEqual(before);
  const untouched = policy.split('\n').filter((line) => !/knowledge"?: \{|packs: \[\{/.test(line));
  expect(edited.split('\n')).toEqual(expect.arrayContaining(untouched));
  if (policy.startsWith('{')) JSON.parse(edited);
  expect(() => promote(edited)).toThrow('It has this text already');
});

test.each([
  [`${HEAD}ops: { knowledge: {} }`, {}, 'Say what brings the pack up'],
  [`${HEAD}ops: { knowledge: { packs: [${OLD}] } }`, { keywords: 'a', name: 'old' }, 'Choose another --name'],
  [HEAD, { keywords: 'a' }, 'Add this to `packs` where it is set:\n- name: finding-7'],
  [`${HEAD}ops: { knowledge: { shar: repo } }`, { keywords: 'a' }, 'holdgate.yaml:5'],
])('a refusal names the cause and leaves the file alone (%#)', (policy, promotion, message) => {
  expect(() => promote(policy, promotion)).toThrow(message);
  expect(readFileSync(file, 'utf8')).toBe(policy);
});
