import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import type { FleetPackage } from '../../../schema/package.ts';
import { Poll } from '../../../schema/poll.ts';
import { openRelease } from '../../../schema/release.ts';
import { WIRINGS, wiredFiles } from '../../agents/wired.ts';
import { UserError } from '../../base/errors.ts';
import { findRelay, startRelay } from '../../daemon/control.ts';
import { writeLauncher } from '../../daemon/launcher.ts';
import { currentHome, type Home } from '../../host/home.ts';
import { currentInstallation, isOlderVersion, VERSION } from '../../host/installation.ts';
import { ownNodeEnv } from '../../host/node-settings.ts';
import { realPath } from '../../host/world.ts';
import { type Enrolment, readEnrolment, trustOf } from '../../policy/enrolment.ts';
import { refuseIfManaged } from '../../policy/managed-enrolment.ts';
import { planInstall } from '../../setup/install/installer.ts';
import { cliIn, folderOf } from '../../setup/package/contents.ts';
import { download, type Unpacked, withUnpacked } from '../../setup/package/tarball.ts';
import { addVersion, dropOldVersions, handOver } from '../../setup/package/versions.ts';
import { callApi } from '../../sync/api-client.ts';
import { catchUpOnKeys } from '../../sync/rotations.ts';
import { syncNow } from '../../sync/sync-now.ts';
import { currentDevice, currentPlace } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson, remark } from '../output.ts';

/** From the newest release and not the one in force, since this copy may be too old to have taken it. */
async function fleetPackage(home: Home, known: Enrolment): Promise<FleetPackage | undefined> {
  const answer = await callApi(known, 'GET', '/device/release');
  const poll = answer.status === 204 ? undefined : answer.parse(Poll);
  if (!poll?.release) return undefined;
  const enrolment = await catchUpOnKeys(home, known, poll);
  const { release, refusal, upgradeTo } = await openRelease(poll.release, trustOf(enrolment));
  if (refusal && refusal.code !== 'needs_upgrade') {
    throw new UserError(`Refused the release from ${known.url}: ${refusal.message}. Nothing was changed.`);
  }
  return release?.package ?? upgradeTo;
}

interface Options extends JsonFlag {
  check?: boolean;
  force?: boolean;
  finish?: boolean;
}

/** A new version may need a newer Node. */
function requireRunnable({ folder, version }: Unpacked): void {
  const { status, stdout, stderr } = spawnSync(process.execPath, [cliIn(folder), '--version'], {
    encoding: 'utf8',
    env: ownNodeEnv(process.env),
  });
  if (status === 0 && stdout.trim() === version) return;
  throw new UserError(
    `Holdgate ${version} does not run here, so ${VERSION} stays: ${(stderr || stdout).trim().slice(0, 500)}`,
  );
}

function installWithNpm({ file }: Unpacked, prefix: string): void {
  const args = ['install', '--global', '--prefix', prefix, '--offline', '--ignore-scripts', '--no-audit', file];
  const { status, stderr, error } = spawnSync('npm', args, { encoding: 'utf8', env: ownNodeEnv(process.env) });
  if (status !== 0) {
    throw new UserError(
      `npm could not replace Holdgate in ${prefix}: ${error?.message ?? stderr.trim().slice(0, 500)}\n` +
        "The fleet's installer needs no rights outside your home. Ask its admin for the line to run.",
    );
  }
}

/** The new copy finishes the job, since only it knows which hooks it needs. */
function moveTo(unpacked: Unpacked, home: Home): boolean {
  requireRunnable(unpacked);
  const running = folderOf(currentInstallation());
  const npmPrefix = /^(.*)\/lib\/node_modules\/holdgate$/.exec(running)?.[1];
  if (npmPrefix !== undefined) {
    installWithNpm(unpacked, npmPrefix || '/');
    return handOver(running, ['upgrade', '--finish']);
  }
  if (!handOver(addVersion(home, unpacked.folder, unpacked.version), ['upgrade', '--finish'])) return false;
  dropOldVersions(home);
  if (dirname(running) !== realPath(home.versions)) {
    remark(`The copy in ${running} is as it was. The hooks use the new one, and so should you: ${home.command}`);
  }
  return true;
}

/** Every version keeps this step under this name, since older ones call it. */
async function finish(): Promise<void> {
  const device = currentDevice();
  const { home } = device;
  const place = currentPlace();
  const installation = currentInstallation();
  writeLauncher(home, installation);
  for (const wiring of WIRINGS.values()) {
    const file = wiredFiles(wiring, place).find(({ scope }) => scope === 'user');
    // Rewriting hooks that work would turn them off until the user next looks.
    if (wiring.needsTrust && file?.missing.length === 0) continue;
    if (file) planInstall({ wiring, scope: 'user', place, home }).apply();
  }
  if (await findRelay(home)) await startRelay(home, installation);
  // Takes a release that the old version had to refuse, and tells the fleet of the new one.
  const enrolment = readEnrolment(home);
  for (const error of enrolment ? (await syncNow(device, enrolment)).errors : []) remark(`Warning: ${error}`);
}

async function upgrade({ check, force, json, finish: isFinishing }: Options): Promise<void> {
  if (isFinishing) return finish();
  const home = currentHome();
  if (!check) refuseIfManaged(home, 'Holdgate is upgraded by a new managed install');
  const enrolment = readEnrolment(home);
  if (!enrolment) throw new UserError('This machine is in no fleet. Upgrade Holdgate the way it was installed.');
  const wanted = await fleetPackage(home, enrolment);
  if (!wanted)
    throw new UserError('The fleet names no version of Holdgate. Its admin can run `holdgate fleet package`.');

  if (!check && !force && isOlderVersion(wanted.version)) {
    throw new UserError(
      `Nothing was changed: the fleet is on Holdgate ${wanted.version}, which is older than this ${VERSION} and may not open its database. ` +
        'Its admin can run `holdgate fleet package`. To go back all the same, add --force.',
    );
  }

  const isCurrent = wanted.version === VERSION;
  const changed = !check && (!isCurrent || force === true);
  if (changed && !(await withUnpacked(await download(enrolment.url, wanted), (unpacked) => moveTo(unpacked, home)))) {
    throw new UserError(`Holdgate ${wanted.version} is installed, but did not finish. Run \`holdgate doctor\`.`);
  }
  if (json) printJson({ from: VERSION, to: wanted.version, changed });
  else if (changed)
    print(isCurrent ? `Installed Holdgate ${VERSION} again.` : `Moved from Holdgate ${VERSION} to ${wanted.version}.`);
  else
    print(
      isCurrent
        ? `Holdgate ${VERSION} is the fleet's version.`
        : `This is Holdgate ${VERSION}, and the fleet is on ${wanted.version}.`,
    );
}

export function define(command: Command): void {
  command
    .description("move to the version of Holdgate that the fleet's signed release names")
    .option('--check', 'only say which version that is')
    .option('--force', 'install it even if this is that version, or a newer one')
    .addOption(new Option('--finish').hideHelp())
    .addOption(jsonOption())
    .action(upgrade);
}
