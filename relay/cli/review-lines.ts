// Everything that a proposal would change, in full, for the person who is about to sign it.
import type { Fleet } from '../../schema/api.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { diffPolicies } from '../../schema/policy-diff.ts';
import type { Release } from '../../schema/release.ts';
import { describeStage } from '../../schema/rollout.ts';
import { type Signer, type SignerSet, signerKeyText } from '../../schema/signers.ts';
import type { Review } from '../admin/review.ts';
import { oneLine, plural } from '../base/text.ts';
import { diffLines } from './diff-lines.ts';
import { statedLines } from './provenance-lines.ts';

const changed = (what: string, before: string | number, after: string | number): string[] =>
  before === after ? [] : [`~ ${what}: ${before} -> ${after}`];

/** The diff of two policies passes over the order of rules, and over teams that have none. */
function outlineLines(before: CompiledPolicy | undefined, after: CompiledPolicy): string[] {
  const teams = (policy?: CompiledPolicy): string =>
    Object.keys(policy?.teams ?? {})
      .sort()
      .join(', ') || '(none)';
  const orders = [[undefined, after] as const, ...Object.entries(after.teams)].flatMap(([team, { rules }]) => {
    const was = (team === undefined ? before : before?.teams[team])?.rules.map(({ id }) => id) ?? [];
    const is = rules.map(({ id }) => id);
    const shared = (ids: string[], other: string[]): string => ids.filter((id) => other.includes(id)).join(', ');
    return changed(`order of rules${team === undefined ? '' : ` (team ${team})`}`, shared(was, is), shared(is, was));
  });
  return [...changed('teams', teams(before), teams(after)), ...orders].map(oneLine);
}

function policyLines(title: string, before: CompiledPolicy | undefined, after: CompiledPolicy): string[] {
  const [changes, outline] = [diffPolicies(before, after), outlineLines(before, after)];
  const lines = changes.length === 0 && outline.length > 0 ? [] : diffLines(changes, { full: true });
  return ['', title, ...lines, ...outline];
}

function packageLines(before: Release['package'], after: Release['package']): string[] {
  const name = (one: typeof before): string =>
    one ? `Holdgate ${one.version} (${one.bytes} bytes, SHA-256 ${one.sha256})` : '(none)';
  const lines = changed('package', name(before), name(after));
  if (lines.length === 0) return [];
  return [
    '',
    ...lines,
    ...(after ? ['    Devices install and run it. Compare the hash with a build that you trust.'] : []),
  ];
}

/** Only the server says whether a rollout was completed or halted, so a base with a candidate is compared both ways. */
function releaseLines(release: Release, base: Release | undefined): string[] {
  const { serial, stable, candidate } = release;
  const from = base ? `release ${base.serial} of ${base.created_at}` : 'nothing';
  const isJump = serial !== (base?.serial ?? 0) + 1;
  return [
    `It would be release ${serial}, dated ${release.created_at}.`,
    ...(isJump
      ? ['It skips serials, as a recovery does. Devices may have rules that the comparison below lacks.']
      : []),
    ...(release.revert ? ['It is marked as a revert.'] : []),
    ...(release.finish ? ['It is marked as the finish of a rollout.'] : []),
    ...statedLines(release.provenance),
    ...policyLines(`The policy, compared with ${from}:`, base?.stable, stable),
    ...(base?.candidate
      ? policyLines(`The policy, compared with the candidate of release ${base.serial}:`, base.candidate, stable)
      : []),
    ...(candidate
      ? policyLines('The candidate, which any device may get, compared with that policy:', stable, candidate)
      : []),
    ...packageLines(base?.package, release.package),
  ];
}

function signersLines(next: SignerSet, { signers: before, public_key }: Fleet): string[] {
  const only = (mark: string, these: Signer[] = [], others: Signer[] = []): string[] =>
    these
      .filter((one) => !others.some(({ name, key }) => name === one.name && key === one.key))
      .map(({ name, key }) => `${mark} signer ${name}: ${signerKeyText(key)}`);
  return [
    `It would be version ${next.version} of the signers.`,
    '',
    ...only('-', before?.signers, next.signers),
    ...only('+', next.signers, before?.signers),
    ...changed('threshold', before?.threshold ?? "the fleet's key alone", next.threshold),
    ...changed("the fleet's key", before?.fleet_key ?? public_key, next.fleet_key),
    describeThreshold(next),
  ];
}

export function describeThreshold({ threshold, signers }: Pick<SignerSet, 'threshold' | 'signers'>): string {
  const risk = ' If one of these keys is lost, every device must join again, so keep a backup or add a signer.';
  return `A release needs ${threshold} of ${plural(signers.length, 'signer')}.${threshold === signers.length ? risk : ''}`;
}

export function reviewLines(review: Review, fleet: Fleet): string[] {
  const { proposal, approvedBy, missing } = review;
  const stages = proposal.rollout?.stages.map(describeStage).join(' > ');
  return [
    `Proposal ${proposal.id}`,
    ...(review.next ? signersLines(review.next, fleet) : releaseLines(review.release, review.base)),
    '',
    ...(stages ? [`The server plans the stages ${stages}. They are not signed.`] : []),
    `Approved by ${approvedBy.join(', ') || 'nobody'} so far. It needs ${plural(missing, 'more approval')}.`,
  ];
}
