import { type Command, Option } from 'commander';
import { recoverFleet, restoreKey, rotateKey } from '../../../admin/rotate.ts';
import { reachFleet, requireFleetKey } from '../../../admin/session.ts';
import { exportKey } from '../../../admin/signing-key.ts';
import { UserError } from '../../../base/errors.ts';
import { currentHome } from '../../../host/home.ts';
import { type MessageFlag, messageOption } from '../../message-option.ts';
import { type JsonFlag, jsonOption, wholeNumber } from '../../options.ts';
import { print, printJson, remark } from '../../output.ts';
import { compileForFleet } from '../../policy-file.ts';
import { reportProposal } from '../../proposal-report.ts';

const SHARE_KEY = 'Back the new key up, and give `holdgate fleet export-key` to the other admins and to CI.';
const NO_PACKAGE =
  'That release names no package. If you use the installer or `upgrade`, run `holdgate fleet package`.';

async function printKey(): Promise<void> {
  const reached = await reachFleet(currentHome());
  print(exportKey(requireFleetKey(reached), reached.fleet.id));
  remark('This is the private key: with it and the server, anyone can set policy on every device. Keep it secret.');
}

async function rotate({ policy, message, json }: JsonFlag & MessageFlag & { policy?: string }): Promise<void> {
  if (message && policy === undefined)
    throw new UserError('--message needs --policy, since only that makes a release.');
  if (policy === undefined && (await restoreKey(currentHome()))) {
    if (json) return printJson((await reachFleet(currentHome())).fleet);
    return print('The server now has the key that it had lost in a restore. For a new key, run this again.');
  }
  const source = policy === undefined ? undefined : compileForFleet(policy, message);
  const { fleet, proposal } = await rotateKey(currentHome(), source?.policy, Date.now(), source?.provenance);
  if (proposal) {
    await reportProposal(proposal, { json });
    return remark('It names a new key for the fleet. Once it is approved, run this again on this machine.');
  }
  if (json) return printJson(fleet);
  print(
    `The fleet has a new signing key${fleet.serial > 0 ? `, and release ${fleet.serial} is signed with it` : ''}.`,
    'Devices follow at their next poll, however long they are away.',
    policy !== undefined && NO_PACKAGE,
    SHARE_KEY,
  );
}

async function recover(
  file: string,
  flags: JsonFlag & MessageFlag & { skip: number; newKey?: boolean },
): Promise<void> {
  const { skip, newKey = false, message, json } = flags;
  const recovery = { ...compileForFleet(file, message), skip, newKey };
  const { fleet, proposal } = await recoverFleet(currentHome(), recovery, Date.now());
  if (proposal) {
    await reportProposal(proposal, flags);
    return remark(NO_PACKAGE);
  }
  if (json) return printJson(fleet);
  print(
    `Published ${file} as release ${fleet.serial}.`,
    NO_PACKAGE,
    ...(newKey
      ? ['No device trusts the new key. On each, run `holdgate leave`, then join with a new invite.', SHARE_KEY]
      : ['If `holdgate fleet devices --problem ahead` still lists any, run this again with a larger --skip.']),
  );
}

export function define(command: Command): void {
  command
    .command('export-key')
    .description('print the private signing key, for a backup, another admin or a CI secret')
    .action(printKey);
  command
    .command('rotate-key')
    .description('hand the fleet over to a new signing key, which the old one vouches for')
    .option('--policy <file>', 'publish this under the new key, and trust no earlier release: use it after a theft')
    .addOption(messageOption())
    .addOption(jsonOption())
    .action(rotate);
  command
    .command('recover')
    .description('publish past the serial that devices hold, after the server was restored from a backup')
    .argument('<file>', 'the policy')
    .addOption(new Option('--skip <n>', "how far past the server's serial").argParser(wholeNumber).default(1000))
    .option('--new-key', "replace a lost key, with the server's own secret; every device must then join again")
    .addOption(messageOption())
    .addOption(jsonOption())
    .action(recover);
}
