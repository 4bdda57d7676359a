import type { CompiledPolicy, CompiledRule, ExampleCall } from '../../schema/policy.ts';
import { describeTeams } from '../../schema/team.ts';
import type { ToolMappings } from '../../schema/tools.ts';
import { messageOf } from '../base/errors.ts';
import { quoted } from '../base/text.ts';
import type { Action, ToolCall } from '../effects/call.ts';
import { stepsUnder } from '../effects/mcp/mapped.ts';
import { toolCallOf } from '../effects/tools.ts';
import { ImaginedSession } from '../engine/rule-memory.ts';
import { examplePath, exampleWorld } from '../rules/example-world.ts';
import { type Actor, createRuleSet, type Hit, type RuleSet, type Subject } from '../rules/rule-set.ts';
import type { Compiled, Example } from './compile.ts';
import { failingTests } from './policy-tests.ts';
import type { Problem } from './problems.ts';

export interface ExampleFailure extends Problem {
  /** Null for a test of the whole policy. */
  rule: string | null;
}

export interface ExampleResults {
  /** How many examples were judged. */
  total: number;
  failures: ExampleFailure[];
  /** The ids of the rules that have no example. */
  untested: string[];
}

/** Each action of an example, with the tool and input that an agent would use for it. */
function* usesOf(example: ExampleCall): Generator<[Action, string, ToolCall['input']]> {
  const { command, content = '', fetch: url } = example;
  const shell = example.shell === 'powershell' ? 'powershell' : 'bash';
  if (command !== undefined)
    yield [{ kind: 'shell', command, shell }, shell === 'bash' ? 'Bash' : 'PowerShell', { command }];
  const [read, search, write, deleted] = [example.read, example.search, example.write, example.delete].map(
    (path) => path && examplePath(path),
  );
  if (read) yield [{ kind: 'read', path: read }, 'Read', { file_path: read }];
  if (search) yield [{ kind: 'search', path: search }, 'Grep', { path: search }];
  if (write) yield [{ kind: 'write', path: write, content }, 'Write', { file_path: write, content }];
  if (deleted) yield [{ kind: 'delete', path: deleted }, 'apply_patch', {}];
  if (url) yield [{ kind: 'fetch', url }, 'WebFetch', { url }];
}

function callOf(example: ExampleCall): ToolCall | undefined {
  const uses = [...usesOf(example)];
  const [, tool, input] = uses[0] ?? [];
  if (tool) {
    return {
      tool: example.tool ?? tool,
      input: { ...input, ...example.input },
      actions: uses.map(([action]) => action),
    };
  }
  if (example.tool === undefined) return undefined;
  return example.input ? toolCallOf(example.tool, example.input) : { tool: example.tool, input: {}, actions: [] };
}

function actorOf(name = 'lead'): Actor {
  const role = name.toLowerCase();
  if (role === 'lead') return {};
  return role === 'subagent' ? { id: 'example' } : { id: 'example', type: name };
}

export function subjectOfExample(example: ExampleCall, tools?: ToolMappings): Subject {
  const { prompt } = example;
  const call = callOf(example);
  const world = exampleWorld(example);
  const actor = {
    ...actorOf(example.actor),
    agent: example.agent ?? 'claude-code',
    permissionMode: example.permission_mode ?? 'default',
  };
  if (call && prompt === undefined) return { actor, world, call, steps: stepsUnder(tools, call, world) };
  if (!call && prompt !== undefined) return { actor, world, prompt };
  throw new Error('it must be either a prompt or a call (a command, read, search, write, delete, fetch or tool)');
}

/** Plays an example's calls in order, and gives the hits of the last. */
function play(
  { call, earlier = [] }: Pick<Example, 'call' | 'earlier'>,
  session: ImaginedSession,
  tools?: ToolMappings,
): Hit[] {
  for (const { times = 1, failed, ...one } of earlier) {
    const subject = subjectOfExample(one, tools);
    for (let turn = 0; turn < times; turn++) session.play(subject, failed);
  }
  return session.play(subjectOfExample(call, tools));
}

function faultOf(example: Example, rule: CompiledRule, rules: RuleSet, policy?: CompiledPolicy): string | undefined {
  try {
    const session = new ImaginedSession({ rules: [rule], ...(policy && { ops: policy.ops }) }, rules);
    const [hit] = play(example, session, policy?.tools);
    if (hit?.error !== undefined) throw hit.error;
    if (example.expect === 'match') return hit ? undefined : 'should match, but passes';
    return hit && `should pass, but matches: ${hit.evidence}`;
  } catch (error) {
    return `cannot be judged: ${messageOf(error)}`;
  }
}

const describe = (call: ExampleCall): string =>
  call.command !== undefined && Object.keys(call).length === 1
    ? quoted(call.command)
    : JSON.stringify(call).slice(0, 200);

/** Judges each rule alone against its examples, then the policy against its tests. Nothing is run, and no file is read. */
export function runExamples(compiled: Pick<Compiled, 'examples'> & Partial<Compiled>): ExampleResults {
  const results: ExampleResults = { total: 0, failures: [], untested: [] };
  for (const { rule, file, examples } of compiled.examples) {
    if (examples.length === 0) results.untested.push(rule.id);
    const rules = createRuleSet([rule]);
    for (const example of examples) {
      results.total++;
      const fault = faultOf(example, rule, rules, compiled.policy);
      if (!fault) continue;
      const message = `${rule.id}: ${describe(example.call)}${example.earlier ? ', at the end of its sequence,' : ''} ${fault}`;
      results.failures.push({ rule: rule.id, file, line: example.line, column: example.column, message });
    }
  }
  const { policy, tests = [] } = compiled;
  if (!policy) return results;
  results.total += tests.length;
  for (const [test, fault] of failingTests(policy, tests, (one, session) => play(one, session, policy.tools))) {
    const { file, line, column, teams, call, earlier } = test;
    const message = `for ${describeTeams(teams)}, ${describe(call)}${earlier ? ', at the end of its sequence,' : ''} ${fault}`;
    results.failures.push({ rule: null, file, line, column, message });
  }
  return results;
}
