import { realpathSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** How to run this copy of Holdgate again. */
export interface Installation {
  node: string;
  cli: string;
}

export const currentInstallation = (): Installation => ({
  node: process.execPath,
  cli: realpathSync(process.argv[1] ?? ''),
});
