import { realpathSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** By the three numbers alone, so a prerelease is no older than its release. */
export function isOlderVersion(version: string): boolean {
  const numbers = (text: string) => text.replace(/[-+].*/, '');
  return numbers(version).localeCompare(numbers(VERSION), 'en', { numeric: true }) < 0;
}

/** How to run this copy of Holdgate again. */
export interface Installation {
  node: string;
  cli: string;
}

export const currentInstallation = (): Installation => ({
  node: process.execPath,
  cli: realpathSync(process.argv[1] ?? ''),
});
