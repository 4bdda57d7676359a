import type { Command } from 'commander';
import { type Signer, SignerKeyText, SignerName, signerKeyText, signerNameKey } from '../../../../schema/signers.ts';
import { proposeSigners } from '../../../admin/propose.ts';
import { reachFleet, requireFleetKey, signerKeyOf } from '../../../admin/session.ts';
import { ensureSignerKey, exportKey } from '../../../admin/signing-key.ts';
import { UserError } from '../../../base/errors.ts';
import { currentHome } from '../../../host/home.ts';
import { type JsonFlag, jsonOption, parsedBy, wholeNumber } from '../../options.ts';
import { print, printJson, printTable, remark } from '../../output.ts';
import { reportProposal, warnOfLooseEnds } from '../../proposal-report.ts';
import { describeThreshold } from '../../review-lines.ts';

type ChangeFlags = JsonFlag & { threshold?: number };

async function show({ json }: JsonFlag): Promise<void> {
  const reached = await reachFleet(currentHome());
  const { signers } = reached.fleet;
  if (json) return printJson(signers ?? null);
  if (!signers)
    return print('This fleet has no signers, so its key publishes alone. See `holdgate fleet signers --help`.');
  const own = signerKeyOf(reached)?.public_key;
  const rows = signers.signers.map(({ name, key }) => [key === own ? `${name} (you)` : name, signerKeyText(key)]);
  printTable([['NAME', 'KEY'], ...rows]);
  print(describeThreshold(signers), `This is version ${signers.version}, with the hash ${signers.sha256}.`);
  await warnOfLooseEnds(reached.fleet);
}

async function printKey({ export: isExport }: { export?: boolean }): Promise<void> {
  const home = currentHome();
  const key = await ensureSignerKey(home);
  if (isExport) {
    print(exportKey(key, (await reachFleet(home)).fleet.id));
    return remark('This is your private key, for HOLDGATE_SIGNING_KEY. Give it to no other person.');
  }
  print(signerKeyText(key.public_key));
  remark(
    `That is the public half, for \`holdgate fleet signers add NAME KEY\`. Back up ${home.signerKey}, and share it with nobody.`,
  );
}

async function change(flags: ChangeFlags, edit: (signers: Signer[]) => Signer[]): Promise<void> {
  const reached = await reachFleet(currentHome());
  const current = reached.fleet.signers;
  if (!current) requireFleetKey(reached);
  const next = { signers: edit(current?.signers ?? []), threshold: flags.threshold ?? current?.threshold ?? 1 };
  if (next.signers === current?.signers && next.threshold === current.threshold) {
    throw new UserError(`The threshold is ${next.threshold} already.`);
  }
  const proposal = await proposeSigners(reached, next, Date.now());
  await reportProposal(proposal, flags);
  if (!flags.json) print(`${proposal.state === 'published' ? '' : 'Afterwards: '}${describeThreshold(next)}`);
}

function without(signers: Signer[], name: string): Signer[] {
  const others = signers.filter((one) => signerNameKey(one.name) !== signerNameKey(name));
  if (others.length < signers.length) return others;
  throw new UserError(`No signer is called ${name}. \`holdgate fleet signers\` lists them.`);
}

const add = (name: string, key: string, flags: ChangeFlags & { replace?: boolean }): Promise<void> =>
  change(flags, (signers) => [...(flags.replace ? without(signers, name) : signers), { name, key }]);

export function define(fleet: Command): void {
  const command = fleet.command('signers').description('name the people who sign releases, and how many must agree');
  const changing = (name: string, description: string): Command =>
    command.command(name).description(description).addOption(jsonOption());
  const withName = (name: string, description: string): Command =>
    changing(name, description)
      .argument('<name>', "the signer's name", parsedBy(SignerName))
      .option('--threshold <n>', 'set the threshold in the same change', wholeNumber);
  command
    .command('list', { isDefault: true })
    .description('list the signers and the threshold (the default)')
    .addOption(jsonOption())
    .action(show);
  command
    .command('key')
    .description('make your own key if this machine has none, and print its public half')
    .option('--export', 'print the private key instead')
    .action(printKey);
  withName('add', 'propose a new signer')
    .argument('<key>', 'what `fleet signers key` printed on their machine', parsedBy(SignerKeyText))
    .option('--replace', 'give a signer of that name a new key')
    .action(add);
  withName('remove', 'propose to remove a signer').action((name: string, flags: ChangeFlags) =>
    change(flags, (signers) => without(signers, name)),
  );
  changing('threshold', 'propose how many signers must approve')
    .argument('<n>', 'how many', wholeNumber)
    .action((threshold: number, flags: JsonFlag) => change({ ...flags, threshold }, (signers) => signers));
}
