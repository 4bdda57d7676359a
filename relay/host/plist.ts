import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';

/** The macOS profiles that an organisation has pushed for one program, the user's own before the machine's. */
export function managedProfiles(domain: string, userHome: string, movedTo?: string): string[] {
  const folder = movedTo || '/Library/Managed Preferences';
  return [join(folder, basename(userHome)), folder].map((one) => join(one, `${domain}.plist`)).filter(existsSync);
}

export const readPlist = (path: string): Record<string, unknown> =>
  JSON.parse(execFileSync('plutil', ['-convert', 'json', '-o', '-', path], { encoding: 'utf8', timeout: 5000 }));
