// A narrow exception names its targets by keys. They are made with a secret that stays on the device, so that the
// server cannot guess a withheld host or a command's password from one.
import { createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Target } from '../../schema/exception.ts';
import { attempt } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import type { Exemption } from '../engine/exemptions.ts';
import { readIfPresent, replaceFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Refused } from './refused-targets.ts';

const pathIn = (home: Home): string => join(home.root, 'target-secret');
const keyOf = (secret: Buffer, digest: string): string => createHmac('sha256', secret).update(digest).digest('hex');

export function keyedTargets(home: Home, targets: Refused['targets']): Target[] {
  const held = readIfPresent(pathIn(home));
  const secret = held?.length ? held : Buffer.from(randomBytes(32).toString('hex'));
  if (secret !== held) replaceFile(pathIn(home), secret.toString());
  return targets.map(({ kind, text, digest }) => ({ kind, text, key: keyOf(secret, digest) }));
}

/** What the approver read must be true of the call too. Without the secret, nothing is covered. */
export function coverageOf(home: Home, only: Target[] | undefined): Pick<Exemption, 'only' | 'covers'> {
  if (!only) return {};
  const readSecret = lazy(() => attempt(() => readIfPresent(pathIn(home))));
  return {
    only,
    covers({ kind, text, digest }) {
      const secret = readSecret();
      const named = only.filter((one) => one.kind === kind && (one.text ?? text) === text);
      return secret !== undefined && named.some(({ key }) => key === keyOf(secret, digest));
    },
  };
}
