import { posix } from 'node:path';
import { realDisk } from '../host/disk.ts';
import { findWorktree } from '../host/repository.ts';

/** What `scope` looks like, for a folder that has no origin to fill it from. */
export const SAMPLE_SCOPE = 'scope: { repos: ["github.com/YOUR-ORGANISATION/*"] }';

/** A policy's `scope` line for the repository that holds a folder, and for those that have the same owner. */
export function scopeFromOrigin(folder: string): string | undefined {
  const name = findWorktree(folder, realDisk)?.name?.replace(/[*?[{\\]/g, '\\$&');
  if (!name) return undefined;
  const owner = posix.dirname(name);
  // With no owner in the name, a wildcard would take in everybody on that host. Braces mark a host that has no dot.
  const glob = owner.includes('/') ? `${owner}/*` : name.replace(/^[\w-]+(?=\/)/, '{$&}');
  return `scope: { repos: [${JSON.stringify(glob)}] }`;
}
