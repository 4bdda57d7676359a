import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { realDisk } from './disk.ts';

const GIT_TIMEOUT_MS = 1000;

/** Nothing of the agent's environment may point git elsewhere, and a partial clone must not go to the network. */
const GIT_ENV = { PATH: `${process.env.PATH}:/usr/bin:/bin`, HOME: process.env.HOME, GIT_NO_LAZY_FETCH: '1' };

const MOST_REMEMBERED = 2000;

/** By commit and path. A commit never changes, so neither does an answer. */
const blobs = new Map<string, string | undefined>();

/** Undefined when git fails. */
function gitOutput(root: string, args: readonly string[]): string | undefined {
  const options = { cwd: root, env: GIT_ENV, encoding: 'utf8', timeout: GIT_TIMEOUT_MS } as const;
  const { status, stdout } = spawnSync('git', ['-c', 'protocol.allow=never', ...args], options);
  return status === 0 ? stdout : undefined;
}

/** `ls-tree` runs no hook, filter or file system monitor. */
function blobInHead(root: string, head: string, path: string): string | undefined {
  const key = `${head} ${path}`;
  if (blobs.has(key)) return blobs.get(key);
  const listed = gitOutput(root, ['--literal-pathspecs', 'ls-tree', 'HEAD', '--', relative(root, path)]);
  if (listed === undefined) return undefined;
  if (blobs.size >= MOST_REMEMBERED) blobs.clear();
  return blobs.set(key, /^\d+ blob (\w+)/.exec(listed)?.[1]).get(key);
}

/**
 * Whether the file holds what the last commit has. The index does not count, since `git add` is no commit.
 * `head` is any text that changes whenever HEAD names another commit.
 */
export function isCommitted(root: string, head: string, path: string): boolean {
  const blob = blobInHead(root, head, path);
  if (!blob || realDisk.kind(path) !== 'file') return false;
  const onDisk = readFileSync(path, 'latin1');
  // Git may have converted the line ends on checkout.
  return [onDisk, onDisk.replaceAll('\r\n', '\n')].some(
    (text) =>
      hash(blob.length === 40 ? 'sha1' : 'sha256', Buffer.from(`blob ${text.length}\0${text}`, 'latin1')) === blob,
  );
}

/** One file is asked about many times in a row, once for each of its steps that a rule matches. */
let lastRead: { blob: string; text: string } | undefined;

export function committedText(root: string, head: string, path: string): string | undefined {
  const blob = blobInHead(root, head, path);
  if (!blob) return undefined;
  if (lastRead?.blob === blob) return lastRead.text;
  const text = gitOutput(root, ['cat-file', 'blob', blob]);
  if (text !== undefined) lastRead = { blob, text };
  return text;
}
