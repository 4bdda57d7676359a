import type { Command } from 'commander';
import { AGENT_LISTS } from '../../agents/policy.ts';
import { UserError } from '../../base/errors.ts';
import { currentHome } from '../../host/home.ts';
import { findRepoPolicy, REPO_POLICY_NAME, readRepoPolicy, setTrust } from '../../policy/repo-policy.ts';
import { currentWorld } from '../context.ts';
import { print } from '../output.ts';
import { compileFile, summarise } from '../policy-file.ts';

async function trust({ revoke }: { revoke?: boolean }): Promise<void> {
  const home = currentHome();
  const { roots } = currentWorld();
  const path = findRepoPolicy(roots);
  if (!path) throw new UserError(`${roots[0]} has no ${REPO_POLICY_NAME}. Run this inside the repository.`);
  if (revoke) {
    setTrust(home, path, undefined);
    return print(`${path} is no longer trusted. Its rules still apply.`);
  }
  // A missing script is reported here, although hooks carry on without it.
  compileFile(path);
  const { hash, written, guarded } = await readRepoPolicy(home, path, AGENT_LISTS);
  setTrust(home, path, hash);
  const scripts = Object.keys(written.files ?? {}).map((word) => `, or to ${word}`);
  print(
    `Trusted ${path}: ${summarise(written)}.`,
    `Any change to the file${guarded.length > 0 ? ', or to what it includes' : ''}${scripts.join('')} ends the trust.`,
  );
}

export function define(command: Command): void {
  command
    .description(`let this repository's ${REPO_POLICY_NAME}, as it now is, do more than add rules`)
    .option('--revoke', 'take the trust back')
    .action(trust);
}
