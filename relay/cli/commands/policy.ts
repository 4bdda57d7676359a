import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { teamsNamedBy } from '../../../schema/team.ts';
import { wiredAgents } from '../../agents/wired.ts';
import { messageOf } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { currentHome } from '../../host/home.ts';
import { backingOf, describeBacking, namesConfine } from '../../ops/confine/backing.ts';
import { PolicyError } from '../../policy/compile.ts';
import { runExamples } from '../../policy/examples.ts';
import { unheededInRepo, unheededInUser, unheededOutsideFleet } from '../../policy/privacy-caveats.ts';
import { REPO_POLICY_NAME } from '../../policy/repo-policy.ts';
import { removeUserPolicy, writeUserPolicy } from '../../policy/user-policy.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson, remark } from '../output.ts';
import { compileFile, compileTested, describeFailure, describeLeniency, summarise } from '../policy-file.ts';
import { updateSandboxes } from '../update-sandboxes.ts';
import { defineApprovals } from './policy-approve.ts';
import { defineBacktest } from './policy-backtest.ts';
import { defineDiff } from './policy-diff.ts';
import { defineImport } from './policy-import.ts';
import { definePublish } from './policy-publish.ts';

function check(file: string, { json }: JsonFlag): void {
  try {
    const { policy } = compileFile(file);
    const caveat = basename(file) === REPO_POLICY_NAME ? unheededInRepo(file, policy) : unheededOutsideFleet(policy);
    const confine = namesConfine(policy) ? backingOf(policy) : undefined;
    if (json) printJson({ ok: true, file, problems: [], caveat, confine, policy });
    else
      print(
        `${file} is valid: ${summarise(policy)}.`,
        describeLeniency(policy),
        caveat,
        ...(confine ? describeBacking(confine) : []),
      );
  } catch (error) {
    if (json)
      printJson({
        ok: false,
        file,
        problems: error instanceof PolicyError ? error.problems : [{ message: messageOf(error) }],
      });
    throw error;
  }
}

function test(file: string, { json, requireExamples }: JsonFlag & { requireExamples?: boolean }): void {
  const { total, failures, untested } = runExamples(compileFile(file));
  const ok = failures.length === 0 && !(requireExamples && untested.length > 0);
  if (!ok) process.exitCode = 1;
  if (json) {
    printJson({ ok, total, failures, untested });
    return;
  }
  for (const failure of failures) remark(describeFailure(failure));
  print(
    untested.length > 0 && `Rules with no examples: ${untested.join(', ')}`,
    `${plural(total, 'example')}: ${total - failures.length} passed, ${failures.length} failed.`,
  );
}

async function use(file: string): Promise<void> {
  const home = currentHome();
  const policy = compileTested(file);
  writeUserPolicy(home, resolve(file), policy);
  print(
    `${file} is now this user's policy: ${summarise(policy)}. After editing it, run this again.`,
    teamsNamedBy(policy).length > 0 &&
      'Its teams are left out, and so are their exemptions: only a fleet assigns teams.',
    unheededInUser(policy),
    !wiredAgents(home).some(({ wired }) => wired) && 'No agent is wired yet. Run `holdgate install`.',
  );
  await updateSandboxes();
}

async function clear(): Promise<void> {
  removeUserPolicy(currentHome());
  print('This user has no policy now. Those of a fleet or a repository still apply.');
  await updateSandboxes();
}

export function define(command: Command): void {
  command.description('check, try, use and publish policies');
  const withFile = (name: string, description: string): Command =>
    command.command(name).description(description).argument('<file>', 'a policy, in YAML or JSON');
  withFile('check', 'say whether a policy is valid, and if not, where and why').addOption(jsonOption()).action(check);
  withFile('test', "run the rules' examples and the policy's tests, and say which rules have no example")
    .option('--require-examples', 'fail if a rule has none')
    .addOption(jsonOption())
    .action(test);
  defineBacktest(withFile('backtest', 'replay recent calls under a draft, and show what would change'));
  defineDiff(withFile('diff', "show what a policy changes, from another file or from the fleet's release"));
  defineImport(command.command('import'));
  withFile('use', "make a policy this user's own").action(use);
  command.command('clear').description("drop this user's own policy").action(clear);
  definePublish(withFile('publish', 'show what a policy changes, sign it and release it to the fleet'));
  defineApprovals(command);
}
