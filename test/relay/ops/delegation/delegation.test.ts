import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compilePolicy } from '../../../../relay/cli/policy-file.ts';
import { delegation } from '../../../../relay/ops/delegation/index.ts';
import { forTeam } from '../../../../relay/policy/fleet-policy.ts';
import { labelledCases } from '../../../support/judge.ts';
import { jsonLines } from '../../../support/machine.ts';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

const write = (box, path, fields = {}, options = {}) =>
  box.before('Write', { file_path: join(box.project, path), content: 'x' }, fields, options);

test.for(['delegation.jsonl', 'delegation-more.txt'])('no case of %s is wrong', async (name) => {
  const box = useOps({ delegation: { allow: ['memory/*.md', '.claude/next-steps.md', '.claude/daily/**'] } });
  for (const path of ['src/index.ts', 'src/a.ts', 'memory/notes.md', 'package.json']) box.write(path);
  const wrong = [];
  for (const { command, expect: wanted } of labelledCases(name)) {
    if (((await box.shell(command)).verdict === 'deny') !== (wanted === 'deny')) wrong.push(`${wanted}: ${command}`);
  }
  expect(wrong).toEqual([]);
});

test('the lead is refused by every tool, reads freely, and its subagent writes', async () => {
  const box = useOps({ delegation: {} });
  for (const tool of ['Write', 'Edit', 'NotebookEdit']) {
    expect(await box.send(`PreToolUse.${tool}`)).toMatchObject({ reason: expect.stringContaining('the Agent tool') });
    expect((await box.send(`PreToolUse.${tool}`, SUBAGENT)).answer).toEqual({});
  }
  expect((await box.send('PreToolUse.Read')).answer).toEqual({});
  expect((await write(box, 'a.ts', { agent_type: 'architect', agent_id: '' })).verdict).toBe('deny');
});

test('by default the lead keeps its notes, memory and plans, and a link among them opens no door', async () => {
  const box = useOps({ delegation: {} });
  const own = ['docs/memory/a.md', '.claude/session-state.json', '.claude/daily/a/b', '../.claude/plans/a.md'];
  for (const path of [...own, '../.claude/projects/-p/memory/MEMORY.md']) {
    expect((await write(box, path)).answer, path).toEqual({});
  }
  box.write('memory/notes.md');
  symlinkSync('../README.md', join(box.project, 'memory/link.md'));
  expect((await write(box, 'memory/link.md')).reason).toContain('Write changes README.md');
  expect((await write(box, '../.claude/settings.json')).verdict).toBe('deny');
});

test('the message, the roster and teammates can be set', async () => {
  const roster = [
    { agent: 'dba', paths: ['db/**'] },
    { agent: 'coder', paths: ['**'] },
  ];
  const box = useOps({ delegation: { message: 'Hand it over.', roster, teammates: ['builder-*'] } });
  expect((await write(box, 'db/a.sql')).reason).toContain('Instead: Hand it over. The specialist for this is dba.');
  expect((await box.shell('prettier --write .')).reason).toContain('Bash changes files in .\n');
  expect((await write(box, 'a.ts', { agent_type: 'builder-1' })).answer).toEqual({});
});

test('it is off for an agent whose subagents cannot be told apart', () => {
  const event = { kind: 'tool_call', actor: {}, abilities: { ask: false, context: 0 } };
  const steps = () => expect.unreachable();
  expect(delegation.gate({ event, settings: { teammates: [] }, steps })).toBeUndefined();
});

test('the reject file has the newest rejects, and never more than 500 lines', async () => {
  const box = useOps({ delegation: {} });
  await write(box, 'first.ts', {}, { callId: 'twice' });
  await write(box, 'first.ts', {}, { callId: 'twice' });
  expect(jsonLines(box.read(box.home.rejects))).toEqual(box.records('reject'));
  box.write(box.home.rejects, box.read(box.home.rejects).repeat(500));
  await write(box, 'last.ts');
  const lines = jsonLines(box.read(box.home.rejects));
  expect([lines.length, lines.at(-1).evidence]).toEqual([400, 'Write changes last.ts']);
});

test("a team can tighten everybody's op, and any other change to it is an error", () => {
  const compile = (everybody, team) =>
    compilePolicy(`version: 1\nmode: enforce\nops: ${everybody}\nteams: { a: { ops: ${team} } }`, 'p.yaml').policy;
  const tightened = compile('{ delegation: { mode: observe } }', '{ delegation: { mode: enforce } }');
  expect(forTeam(tightened, 'a').ops.delegation.mode).toBe('enforce');
  const turnedOn = compile('{ delegation: { enabled: false } }', '{ delegation: { allow: [a] } }');
  expect(forTeam(turnedOn, 'a').ops.delegation).toMatchObject({ allow: ['a'] });
  for (const [key, value] of Object.entries({ allow: '[a]', enabled: false, mode: 'observe' })) {
    expect(() => compile('{ delegation: {} }', `{ delegation: { ${key}: ${value} } }`)).toThrow(`Give "${key}" as`);
  }
});
