import type { CompiledPolicy } from '../../schema/policy.ts';
import type { Release } from '../../schema/release.ts';
import { type Rollout, settledPolicy } from '../../schema/rollout.ts';
import type { Envelope } from '../../schema/signing.ts';
import type { Scope } from '../auth.ts';
import { contentOf, findRelease } from '../store/releases.ts';
import { findRollout } from '../store/rollouts.ts';

export interface Published {
  serial: number;
  publishedAt: string;
  release: Release;
  envelope: Envelope;
  rollout: Rollout | undefined;
  /** What devices outside any running rollout enforce. */
  policy: CompiledPolicy;
}

export async function readPublished({ db, now }: Scope, serial: number): Promise<Published | undefined> {
  const [stored, rollout] = await Promise.all([findRelease(db, serial), findRollout(db, now, serial)]);
  if (!stored) return undefined;
  const release = contentOf(stored);
  const { published_at: publishedAt, release: envelope } = stored;
  return { serial, publishedAt, release, envelope, rollout, policy: settledPolicy(release, rollout) };
}
