// The values in the project's own secret files. They are read for each output, and are kept nowhere.
import { basename, dirname, join } from 'node:path';
import type { Disk, World } from '../../effects/world.ts';
import { assignmentsIn } from './assignments.ts';

const SECRET_FILE = /^(?:\.env(?:\..+|rc)?|.+\.env|\.dev\.vars(?:\..+)?)$/i;
const TEMPLATE = /(?:^|\.)(?:example|sample|template|tmpl|tpl|dist|defaults|schema)(?:\.|$)/i;
const NOT_SEARCHED = /^(?:\..*|node_modules|vendor|venv|dist|build|target|__pycache__)$/;
const LIMITS = { depth: 3, folders: 300, fileBytes: 256 << 10, searchMs: 60_000, projects: 100 };

const SECRET_NAME =
  /SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|(?:KEY|PASS|PWD|AUTH|SALT|DSN|WEBHOOK(?:_URL)?|_PAT)(?:_|$)/i;
const PUBLIC_NAME = /PUBLIC|PUBLISHABLE|_(?:ID|NAME|FILE|PATH|DIR|HOST|DOMAIN|URI|ENDPOINT|HEADER|PREFIX|TYPE|MODEL)$/i;
/** These are settings about a secret, as in `TOKEN_ALGORITHM`. */
const SETTING_NAME =
  /_(?:ALG|ALGO|ALGORITHM|AUDIENCE|BACKEND|EMAIL|EXPIRY|EXPIRATION|EXPIRES_IN|ISSUER|METHOD|MODE|PROVIDER|REGION|SCOPES?|STRATEGY|TTL|USER|USERNAME|VERSION)$/i;
/** Under these names even words may be a secret. Under `SORT_KEY` or `AUTH_FLOW` they are a name from the code. */
const CERTAIN_NAME =
  /(?:SECRET|TOKEN|PASS|PASSWORD|PASSWD|PASSPHRASE|PWD|SALT|(?:API|SECRET|PRIVATE|SIGNING|ENCRYPTION|MASTER)_?KEY)(?:_?\d+)?$|SECRET/i;
const IDENTIFIER = /^[A-Z]?[a-z]{2,}(?:(?:[_.-][A-Z]?|[A-Z])[a-z]+)+$/;
const ADDRESS =
  /^(?:(?:localhost|[a-z\d-]+(?:\.[a-z\d-]+)+):\d{2,5}|(?:\/(?:[a-z_.-]+|v\d))+\/?|[\w./-]+\.(?:json|pem|p12|key))$/;
/** Test files are full of these, and they keep nothing secret. */
const STOCK_PASSWORD =
  /^(?:p[a@]ssw[o0]rd|secret|changeme|postgres|admin|root|test)[_-]?(?:1|12|123|1234|12345|123456)?!?$/i;
const MIN_LENGTH = 8;
/** Words, a number, a path or a reference to another variable would also be found in code that holds no secret. */
const ORDINARY =
  /^(?:[A-Z]?[a-z_. -]{1,19}|[A-Z_ -]{1,19}|[\d.]{1,15}|(?:\.{1,2}|~)\/.*|(?:\/[a-z_.-]+)+|\$[{(].*|\$[A-Z_]+)$/;
const URL_PASSWORD = /^[\w+.:-]+:\/\/[^\s/:@]*:(\S+)@/;
/** An address is a secret only if a long random part of it makes it one, as in a webhook's. */
const PLAIN_URL = /^\w+:\/\/(?!.*[A-Za-z0-9]{20})/;

function decoded(text: string): string {
  return new URLSearchParams(`v=${text.replace(/[+&]/g, encodeURIComponent)}`).get('v') ?? text;
}

function secretsOf(name: string, value: string): string[] {
  const password = URL_PASSWORD.exec(value)?.[1];
  const isSetting =
    PUBLIC_NAME.test(name) ||
    SETTING_NAME.test(name) ||
    PLAIN_URL.test(value) ||
    ADDRESS.test(value) ||
    (IDENTIFIER.test(value) && !CERTAIN_NAME.test(name));
  const isSecret = SECRET_NAME.test(name) && !isSetting;
  const candidates = password ? [password, decoded(password)] : isSecret ? [value] : [];
  return candidates.filter(
    (secret) => secret.length >= MIN_LENGTH && !ORDINARY.test(secret) && !STOCK_PASSWORD.test(secret),
  );
}

const secretFilesIn = (folder: string, disk: Disk): string[] =>
  disk
    .list(folder)
    .filter((name) => SECRET_FILE.test(name))
    .map((name) => join(folder, name));

/** Nearest first, so that a very large project loses only its deepest folders. */
function searchBelow(root: string, disk: Disk): string[] {
  const files: string[] = [];
  const folders = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of folders) {
    for (const [name, kind] of disk.entries?.(folder) ?? []) {
      if (kind !== 'directory') {
        if (SECRET_FILE.test(name)) files.push(join(folder, name));
      } else if (depth < LIMITS.depth && folders.length < LIMITS.folders && !NOT_SEARCHED.test(name)) {
        folders.push({ folder: join(folder, name), depth: depth + 1 });
      }
    }
  }
  return files;
}

const searches = new Map<string, { at: number; files: string[] }>();

function recentSearch(root: string, disk: Disk, now: number): string[] {
  const known = searches.get(root);
  if (known && Math.abs(now - known.at) < LIMITS.searchMs) return known.files;
  if (searches.size >= LIMITS.projects) searches.clear();
  const files = searchBelow(root, disk);
  searches.set(root, { at: now, files });
  return files;
}

/** Each secret, in the spellings that logs give it, with its variable's name. `read` are the files that the call read. */
export function projectSecrets({ roots, cwd, disk }: World, read: readonly string[], now: number): Map<string, string> {
  const folders = new Set([...roots, cwd, ...read.filter((path) => SECRET_FILE.test(basename(path))).map(dirname)]);
  const files = new Set([
    ...[...folders].flatMap((folder) => secretFilesIn(folder, disk)),
    ...roots.flatMap((root) => recentSearch(root, disk, now)),
  ]);
  const secrets = new Map<string, string>();
  const published = new Set<string>();
  for (const file of files) {
    for (const [name, value] of assignmentsIn(disk.readText(file, LIMITS.fileBytes) ?? '')) {
      for (const secret of secretsOf(name, value)) {
        if (TEMPLATE.test(basename(file))) published.add(secret);
        else secrets.set(secret, name);
      }
    }
  }
  return new Map(
    [...secrets]
      .filter(([secret]) => !published.has(secret))
      .flatMap(([secret, name]) =>
        [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)].map(
          (spelt) => [spelt, name] as const,
        ),
      ),
  );
}
