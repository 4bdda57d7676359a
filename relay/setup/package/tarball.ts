// Tarballs as `npm pack` makes them, through the `tar` that Linux and macOS both have.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { type Bytes, sha256Hex } from '../../../schema/bytes.ts';
import { type FleetPackage, MAX_PACKAGE_BYTES, tarballPath, Version } from '../../../schema/package.ts';
import { UserError } from '../../base/errors.ts';
import { readJson } from '../../host/files.ts';
import { fetchWhole } from '../../sync/api-client.ts';
import { cliIn, copyPackage } from './contents.ts';

const DOWNLOAD_TIMEOUT_MS = 120_000;

const Manifest = v.object({ name: v.literal('holdgate'), version: Version });

export interface Unpacked {
  version: string;
  folder: string;
  /** The tarball itself. */
  file: string;
}

function tar(args: readonly string[], failure: string): void {
  // Without the variable, macOS adds a `._` file for each extended attribute.
  const { status, stderr, error } = spawnSync('tar', args, {
    env: { ...process.env, COPYFILE_DISABLE: '1' },
    encoding: 'utf8',
  });
  if (status !== 0) throw new UserError(`${failure} (${error?.message ?? stderr.trim().split('\n')[0]}).`);
}

async function inScratch<T>(work: (scratch: string) => T | Promise<T>): Promise<T> {
  const scratch = mkdtempSync(join(tmpdir(), 'holdgate-'));
  try {
    return await work(scratch);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export const pack = (folder: string): Promise<Bytes> =>
  inScratch((scratch) => {
    const file = join(scratch, 'holdgate.tgz');
    copyPackage(folder, join(scratch, 'package'));
    tar(['-czf', file, '-C', scratch, 'package'], `${folder} cannot be packed`);
    return readFileSync(file);
  });

/** The files last until `use` is done. */
export const withUnpacked = <T>(tarball: Bytes, use: (unpacked: Unpacked) => T | Promise<T>): Promise<T> =>
  inScratch((scratch) => {
    const [file, folder] = [join(scratch, 'holdgate.tgz'), join(scratch, 'package')];
    const wrong = 'That is not a tarball of Holdgate, as `npm pack` makes';
    writeFileSync(file, tarball);
    tar(['-xzf', file, '-C', scratch], wrong);
    const manifest = existsSync(cliIn(folder)) && readJson(join(folder, 'package.json'), Manifest, `${wrong}.`);
    if (!manifest) throw new UserError(`${wrong}: it lacks ${cliIn('package')} or package.json.`);
    return use({ version: manifest.version, folder, file });
  });

/** Gives only the bytes that the release names. */
export async function download(url: string, { sha256, version }: FleetPackage): Promise<Bytes> {
  const signal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  const { response, bytes: tarball } = await fetchWhole(url, tarballPath(sha256), { signal }, MAX_PACKAGE_BYTES);
  if (!response.ok) {
    throw new UserError(
      `${url} answered ${response.status} for Holdgate ${version}. Its admin can run \`holdgate fleet package --force\`.`,
    );
  }
  if ((await sha256Hex(tarball)) !== sha256) {
    throw new UserError(`The package from ${url} is not the one that the fleet signed. Tell the fleet's admin.`);
  }
  return tarball;
}
