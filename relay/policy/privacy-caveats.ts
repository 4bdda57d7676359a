// What to say of `privacy`, sharing and `activity` in a policy where they do nothing.
import type { CompiledPolicy } from '../../schema/policy.ts';

const FLEET_DECIDES = "Only the fleet's policy decides whether evidence is sent.";
const FLEET_SHARES = "Only the fleet's policy decides whether findings are shared.";
const FLEET_RECORDS = "Only the fleet's policy decides whether activity is sent.";

const setsEvidence = ({ privacy }: CompiledPolicy): boolean => privacy?.evidence !== undefined;

const sentences = (...parts: (string | false | undefined)[]): string | undefined =>
  parts.filter(Boolean).join(' ') || undefined;

export const unheededInRepo = (path: string, policy: CompiledPolicy): string | undefined =>
  sentences(
    policy.privacy && `"privacy" in ${path} has no effect.`,
    policy.privacy?.redact && `Put "redact" in the fleet's policy or your own.`,
    setsEvidence(policy) && FLEET_DECIDES,
    policy.ops.knowledge?.share && `"knowledge.share" in ${path} has no effect. ${FLEET_SHARES}`,
    policy.ops.activity && `"activity" in ${path} has no effect. ${FLEET_RECORDS}`,
  );

export const unheededInUser = (policy: CompiledPolicy): string | undefined =>
  sentences(
    setsEvidence(policy) && `Its "privacy.evidence" has no effect. ${FLEET_DECIDES}`,
    policy.ops.knowledge?.share && `Its "knowledge.share" has no effect. ${FLEET_SHARES}`,
    policy.ops.activity && `Its "activity" has no effect. ${FLEET_RECORDS}`,
  );

/** For a file that may become any layer. */
export const unheededOutsideFleet = (policy: CompiledPolicy): string | undefined =>
  sentences(
    setsEvidence(policy) && `"privacy.evidence" has no effect in a user's or a repository's policy. ${FLEET_DECIDES}`,
    policy.ops.knowledge?.share &&
      `"knowledge.share" has no effect in a user's or a repository's policy. ${FLEET_SHARES}`,
    policy.ops.activity && `"activity" has no effect in a user's or a repository's policy. ${FLEET_RECORDS}`,
  );
