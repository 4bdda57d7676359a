// What to say of `privacy` in a policy where it does nothing.
import type { CompiledPolicy } from '../../schema/policy.ts';

const FLEET_DECIDES = "Only the fleet's policy decides whether evidence is sent.";

const setsEvidence = ({ privacy }: CompiledPolicy): boolean => privacy?.evidence !== undefined;

export function unheededInRepo(path: string, policy: CompiledPolicy): string | undefined {
  if (!policy.privacy) return undefined;
  return [
    `"privacy" in ${path} has no effect.`,
    ...(policy.privacy.redact ? [`Put "redact" in the fleet's policy or your own.`] : []),
    ...(setsEvidence(policy) ? [FLEET_DECIDES] : []),
  ].join(' ');
}

export const unheededInUser = (policy: CompiledPolicy): string | undefined =>
  setsEvidence(policy) ? `Its "privacy.evidence" has no effect. ${FLEET_DECIDES}` : undefined;

/** For a file that may become any layer. */
export const unheededOutsideFleet = (policy: CompiledPolicy): string | undefined =>
  setsEvidence(policy)
    ? `"privacy.evidence" has no effect in a user's or a repository's policy. ${FLEET_DECIDES}`
    : undefined;
