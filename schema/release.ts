import * as v from 'valibot';
import { utf8 } from './bytes.ts';
import { Count, describeIssues, Id, Timestamp } from './common.ts';
import { newerRulesUpTo, TeamLeads, withNewerRules } from './newer-rules.ts';
import { FleetPackage } from './package.ts';
import { CompiledPolicy } from './policy.ts';
import { Provenance } from './provenance.ts';
import { releaseSignatureProblem, type Trust } from './signers.ts';
import type { Envelope } from './signing.ts';

/** The highest level that this version enforces. A release's own level is that of the newest feature that it uses. */
export const FEATURE_LEVEL = 2;

/** Half of D1's 2 MB row. */
export const MAX_RELEASE_BYTES = 1_000_000;

/** Every format keeps these fields, so that an old relay can say why it refuses a newer release, and upgrade. */
const ReleaseHeader = v.object({
  format: Count,
  fleet: Id,
  serial: v.pipe(Count, v.minValue(1)),
  level: Count,
  /** Set by `fleet package`. Every later release carries it on. */
  package: v.optional(FleetPackage),
});

export const Release = v.object({
  ...ReleaseHeader.entries,
  format: v.literal(1),
  created_at: Timestamp,
  stable: CompiledPolicy,
  candidate: v.optional(CompiledPolicy),
  newer_rules: newerRulesUpTo(FEATURE_LEVEL),
  team_leads: TeamLeads,
  /** Set by `fleet rollout revert`, so that a repeat can tell that its work is done. */
  revert: v.optional(v.boolean()),
  /** Set by `fleet rollout finish`, for the audit log. */
  finish: v.optional(v.boolean()),
  provenance: v.optional(Provenance),
});
export type Release = v.InferOutput<typeof Release>;

export interface ReleaseRefusal {
  code: 'too_large' | 'bad_signature' | 'malformed' | 'wrong_fleet' | 'older_serial' | 'needs_upgrade';
  message: string;
}

export interface ReleaseTrust extends Trust {
  minSerial: number;
}

export type OpenedRelease =
  | { release: Release; refusal?: undefined; upgradeTo?: undefined }
  /** `upgradeTo` comes from a genuine release that only a newer version can enforce. */
  | { release?: undefined; refusal: ReleaseRefusal; upgradeTo?: FleetPackage | undefined };

const refuse = (code: ReleaseRefusal['code'], message: string): OpenedRelease => ({ refusal: { code, message } });

const refuseIfTooLarge = (payload: string): OpenedRelease | undefined =>
  utf8(payload).length > MAX_RELEASE_BYTES
    ? refuse('too_large', `the release is larger than ${MAX_RELEASE_BYTES} bytes`)
    : undefined;

/** Both the Worker and the relay read releases here. The signatures are verified before anything is parsed. */
export async function openRelease(envelope: Envelope, trust: ReleaseTrust): Promise<OpenedRelease> {
  const tooLarge = refuseIfTooLarge(envelope.payload);
  if (tooLarge) return tooLarge;
  const problem = await releaseSignatureProblem(envelope, trust);
  return problem ? refuse('bad_signature', problem) : parseRelease(envelope.payload, trust);
}

/** For a release that still waits for its signatures. What this returns must never be enforced. */
export const readProposedRelease = (payload: string, trust: ReleaseTrust): OpenedRelease =>
  refuseIfTooLarge(payload) ?? parseRelease(payload, trust);

function parseRelease(payload: string, trust: ReleaseTrust): OpenedRelease {
  const header = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject(ReleaseHeader.entries)), payload);
  if (!header.success) return refuse('malformed', `the release is malformed: ${describeIssues(header.issues)}`);

  const { format, fleet, serial, level } = header.output;
  if (fleet !== trust.fleet) return refuse('wrong_fleet', `release ${serial} belongs to another fleet (${fleet})`);
  if (serial < trust.minSerial) {
    return refuse('older_serial', `release ${serial} is older than release ${trust.minSerial}`);
  }
  if (format > 1 || level > FEATURE_LEVEL) {
    const message = `release ${serial} needs a newer version of Holdgate (feature level ${level})`;
    return { refusal: { code: 'needs_upgrade', message }, upgradeTo: header.output.package };
  }
  const body = v.safeParse(Release, header.output);
  if (!body.success) return refuse('malformed', `release ${serial} is malformed: ${describeIssues(body.issues)}`);
  return { release: withNewerRules(body.output) };
}
