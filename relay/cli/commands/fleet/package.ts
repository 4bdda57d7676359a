import { readFileSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import type { Bytes } from '../../../../schema/bytes.ts';
import { MAX_PACKAGE_BYTES } from '../../../../schema/package.ts';
import { publishPackage } from '../../../admin/package.ts';
import { UserError } from '../../../base/errors.ts';
import { currentHome } from '../../../host/home.ts';
import { currentInstallation } from '../../../host/installation.ts';
import { folderOf } from '../../../setup/package/contents.ts';
import { pack } from '../../../setup/package/tarball.ts';
import { type MessageFlag, messageOption } from '../../message-option.ts';
import { type JsonFlag, jsonOption } from '../../options.ts';
import { print, printJson } from '../../output.ts';
import { reportProposal } from '../../proposal-report.ts';

function readTarball(path: string): Bytes {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new UserError(`${path} is not a file. Name what \`npm pack\` made.`);
  if (stats.size > MAX_PACKAGE_BYTES) throw new UserError(`${path} is larger than ${MAX_PACKAGE_BYTES} bytes.`);
  return readFileSync(path);
}

async function offer(path: string | undefined, flags: JsonFlag & MessageFlag & { force?: boolean }): Promise<void> {
  const { json, force = false, message } = flags;
  const tarball = path === undefined ? await pack(folderOf(currentInstallation())) : readTarball(path);
  const published = await publishPackage(currentHome(), tarball, force, Date.now(), message);
  const { url, serial, package: named, changed, proposal } = published;
  if (proposal) return reportProposal(proposal, flags, { changed, ...named });
  if (json) return printJson({ serial, changed, ...named });
  print(
    changed
      ? `Release ${serial} puts the fleet on Holdgate ${named.version}. Devices move to it with \`holdgate upgrade\`.`
      : `The fleet is already on Holdgate ${named.version}, so nothing was published. --force replaces that build.`,
    `A new machine runs: curl -fsSL ${url}/install.sh | sh -s -- CODE`,
  );
}

export function define(command: Command): void {
  command
    .command('package')
    .description('choose the version of Holdgate that the installer and `holdgate upgrade` fetch')
    .argument('[tarball]', 'from `npm pack` (default: this copy of Holdgate)')
    .option('--force', 'publish it even if the fleet is on that version')
    .addOption(messageOption())
    .addOption(jsonOption())
    .action(offer);
}
