// The command and the server load this before anything else, so it must run on any Node.

/** Node 23 is left out because its SQLite has no full-text search, and cannot tell whether a transaction is open. */
export const SUITABLE_NODE = 'Node 22.19 or a later 22, or Node 24 or later';

/** The installer and `engines` in package.json repeat this test. */
export function isSuitableNode(version: string): boolean {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major >= 24 || (major === 22 && minor >= 19);
}
