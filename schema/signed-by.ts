import { type Approvable, approversAmong, type Signer, type Signers } from './signers.ts';

/**
 * The signers whose signatures on a release hold, and the set that they belonged to then. `sets` is oldest first.
 * Undefined for a release that only the fleet's key signed.
 */
export async function signersOfRelease(
  release: Approvable,
  sets: readonly Signers[],
): Promise<{ approvers: Signer[]; under: Signers } | undefined> {
  for (const under of sets.toReversed()) {
    const approvers = await approversAmong(under.signers, release, under);
    if (approvers.length >= under.threshold) return { approvers, under };
  }
  return undefined;
}
