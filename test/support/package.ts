import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { VERSION } from '../../relay/host/installation.ts';
import { cliIn, copyPackage } from '../../relay/setup/package/contents.ts';
import { DIST } from './machine.ts';

/** The built package under another version number, with any other edits to its code, as a folder and a tarball. */
export function otherVersion(parent: string, version: string, edit = (code: string) => code) {
  const folder = join(parent, version, 'package');
  copyPackage(dirname(DIST), folder);
  for (const name of readdirSync(folder, { recursive: true }).filter((name) => /\.c?js$|^package\.json$/.test(name))) {
    const text = readFileSync(join(folder, name), 'utf8');
    writeFileSync(join(folder, name), edit(text.replaceAll(`"${VERSION}"`, `"${version}"`)));
  }
  const tarball = join(parent, `holdgate-${version}.tgz`);
  execFileSync('tar', ['-czf', tarball, '-C', dirname(folder), 'package']);
  return { tarball, cli: cliIn(folder) };
}
