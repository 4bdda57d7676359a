import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';

const GIT_TIMEOUT_MS = 1000;

/** Nothing of the agent's environment may point git elsewhere, and a partial clone must not go to the network. */
const GIT_ENV = { PATH: `${process.env.PATH}:/usr/bin:/bin`, HOME: process.env.HOME, GIT_NO_LAZY_FETCH: '1' };

/** `ls-tree` runs no hook, filter or file system monitor. */
function blobInHead(root: string, path: string): string | undefined {
  const args = ['-c', 'protocol.allow=never', '--literal-pathspecs', 'ls-tree', 'HEAD', '--', relative(root, path)];
  const { stdout } = spawnSync('git', args, { cwd: root, env: GIT_ENV, encoding: 'utf8', timeout: GIT_TIMEOUT_MS });
  return /^\d+ blob (\w+)/.exec(stdout ?? '')?.[1];
}

/** Whether the file holds what the last commit has. The index does not count, since `git add` is no commit. */
export function isCommitted(root: string, path: string): boolean {
  const blob = blobInHead(root, path);
  if (!blob) return false;
  const onDisk = readFileSync(path, 'latin1');
  // Git may have converted the line ends on checkout.
  return [onDisk, onDisk.replaceAll('\r\n', '\n')].some(
    (text) =>
      hash(blob.length === 40 ? 'sha1' : 'sha256', Buffer.from(`blob ${text.length}\0${text}`, 'latin1')) === blob,
  );
}
