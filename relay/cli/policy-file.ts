import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { MAX_RELEASE_BYTES } from '../../schema/release.ts';
import { gitSourceOf, type SourcedPolicy } from '../admin/provenance.ts';
import { AGENT_LISTS } from '../agents/policy.ts';
import { UserError } from '../base/errors.ts';
import { plural } from '../base/text.ts';
import { filesBeside } from '../policy/carried-files.ts';
import { type Compiled, compileLeniently, PolicyError } from '../policy/compile.ts';
import { type ExampleFailure, runExamples } from '../policy/examples.ts';
import { filesIncludedBy } from '../policy/included-files.ts';
import { SAMPLE_SCOPE, scopeFromOrigin } from '../policy/origin-scope.ts';
import { REPO_INCLUDES, REPO_POLICY_NAME } from '../policy/repo-policy.ts';

interface CompileOptions {
  allowsDead?: boolean;
  /** Hears of each file and folder that the policy includes or carries. */
  onRead?: (path: string) => void;
}

/** Checks a policy and expands its packs. Throws a `PolicyError` that lists what is wrong, and where. */
export function compilePolicy(text: string, file: string, { allowsDead, onRead }: CompileOptions = {}): Compiled {
  const limits =
    basename(file) === REPO_POLICY_NAME ? REPO_INCLUDES : { maxBytes: MAX_RELEASE_BYTES, isConfined: false };
  const included = filesIncludedBy(file, { ...limits, onRead });
  const { dead, ...compiled } = compileLeniently(text, file, filesBeside(file, onRead), included, AGENT_LISTS);
  if (dead.length > 0 && !allowsDead) throw new PolicyError(dead);
  return compiled;
}

export function compileFile(file: string, options?: CompileOptions): Compiled {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${file} does not exist. \`holdgate init\` writes a starter policy.`);
  if (stats.isDirectory()) throw new UserError(`${file} is a folder. Name the policy file.`);
  if (stats.size > MAX_RELEASE_BYTES)
    throw new UserError(`${file} is larger than ${MAX_RELEASE_BYTES} bytes, the limit for a policy.`);
  return compilePolicy(new TextDecoder().decode(readFileSync(file)), file, options);
}

export const describeFailure = ({ file, line, column, message }: ExampleFailure): string =>
  `${file}:${line}:${column}: ${message}`;

/** Refuses a policy whose examples fail, before it takes effect. */
export function compileTested(file: string, options?: CompileOptions): CompiledPolicy {
  const compiled = compileFile(file, options);
  const { failures } = runExamples(compiled);
  if (failures.length === 0) return compiled.policy;
  throw new UserError(
    [...failures.map(describeFailure), 'Nothing was changed. Mend the rule or its example.'].join('\n'),
  );
}

/** Checks a file that is about to be signed. It needs a scope, though releases signed without one stay valid. */
export function compileForFleet(file: string, message: string | undefined): SourcedPolicy {
  const read: string[] = [];
  const policy = compileTested(file, { onRead: (path) => read.push(path) });
  if (policy.scope) return { policy, provenance: { message, git: gitSourceOf(file, read) } };
  throw new UserError(
    [
      `Nothing was published: ${file} has no "scope", which says whose repositories send records to the fleet. Add one:`,
      `  ${scopeFromOrigin(dirname(resolve(file))) ?? SAMPLE_SCOPE}`,
      'To take in every folder on each device, personal repositories too, write ["*", unknown].',
    ].join('\n'),
  );
}

export function summarise({ mode, rules, ops, teams }: CompiledPolicy): string {
  const teamCount = Object.keys(teams).length;
  return [
    `${mode} mode`,
    plural(rules.length, 'rule'),
    ...Object.keys(ops),
    ...(teamCount ? [plural(teamCount, 'team')] : []),
  ].join(', ');
}

/** A reader of the rules would otherwise take these for refusals. */
export function describeLeniency(policy: CompiledPolicy): string | undefined {
  const count = policy.rules.filter(({ undoable }) => undoable).length;
  const { lenient, enabled, mode } = policy.ops.undo ?? {};
  if (count === 0 || !lenient || enabled === false || mode === 'observe') return undefined;
  return `Since undo is lenient, ${plural(count, 'rule')} will let a call pass once what it destroys is saved.`;
}
