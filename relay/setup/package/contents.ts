// The package as files. It has no dependencies, so a copy of them is an install.
import { chmodSync, cpSync, existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import type { Installation } from '../../host/installation.ts';

/** What `npm pack` takes. */
const CONTENTS = ['package.json', 'README.md', 'LICENSE', ...manifest.files];

export const cliIn = (folder: string): string => join(folder, manifest.bin.holdgate);

export const folderOf = ({ cli }: Installation): string => dirname(dirname(cli));

/** Readable by all and writable by the owner alone, whatever the umask and the original's modes. */
export function copyPackage(from: string, to: string): void {
  for (const name of CONTENTS.filter((name) => existsSync(join(from, name)))) {
    cpSync(join(from, name), join(to, name), { recursive: true });
  }
  for (const name of ['', ...readdirSync(to, { recursive: true, encoding: 'utf8' })]) {
    const path = join(to, name);
    chmodSync(path, statSync(path).mode & 0o100 ? 0o755 : 0o644);
  }
}
