import * as v from 'valibot';
import { Assignment } from '../../schema/api.ts';
import { listed } from '../../schema/match.ts';
import type { FleetPackage } from '../../schema/package.ts';
import type { CompiledPolicy, Mode } from '../../schema/policy.ts';
import type { Variant } from '../../schema/record.ts';
import { type OpenedRelease, openRelease, type Release } from '../../schema/release.ts';
import { rulesOfTeams, sectionsOfTeam, teamsOf } from '../../schema/team.ts';
import { UserError } from '../base/errors.ts';
import { onUnreadable } from '../engine/layer.ts';
import { fileStamp, readJson, removeFile, replaceFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { VERSION } from '../host/installation.ts';
import { type Enrolment, readEnrolment, trustOf } from './enrolment.ts';
import { ASK_THE_ADMIN, type ManagedEnrolment, readManagedEnrolment } from './managed-enrolment.ts';

const FIX = 'Run `holdgate sync` to fetch it again.';

const HeldRelease = v.object({ format: v.literal(1), etag: v.nullable(v.string()), ...Assignment.entries });

export interface FleetPolicy {
  /** With the device's teams applied. */
  policy: CompiledPolicy;
  /** As it was signed, before any team is applied. */
  signed: CompiledPolicy;
  serial: number;
  /** Tells apart two releases of one serial, as a restored server can give out. */
  signature: string;
  variant: Variant;
  /** The release has a candidate, for this device or for others. */
  inRollout: boolean;
  team: string | null;
  /** All of the device's teams. `team` is the first. */
  teams: string[];
  createdAt: string;
  package: FleetPackage | undefined;
  etag: string | null;
}

/** The version that `holdgate upgrade` would move to, when that is not the one running. */
export const updateOffered = (fleet: Pick<FleetPolicy, 'package'> | undefined): string | null =>
  fleet?.package && fleet.package.version !== VERSION ? fleet.package.version : null;

type OpSettings = { enabled?: boolean; mode?: Mode; strict?: boolean };

/** Of several teams' settings for one op, those that enforce it win, and then the first team's. */
function strictestOf(settings: readonly OpSettings[]): OpSettings | undefined {
  const enabled = settings.filter((one) => one.enabled !== false);
  const enforced = enabled.filter((one) => one.mode !== 'observe');
  const rivals = [enforced, enabled, settings].find((some) => some.length > 0) ?? [];
  return rivals.some(({ strict }) => strict) ? { ...rivals[0], strict: true } : rivals[0];
}

/**
 * The policy of a device in one team, several or none. Teams add rules and ops, and drop the rules that exempt them.
 * The compiler has checked that a team's settings only tighten an op that everybody has.
 */
export function forTeam(policy: CompiledPolicy, team: string | readonly string[] | null | undefined): CompiledPolicy {
  const teams = listed(team ?? undefined);
  if (teams.length === 0) return policy;
  const own = teams.map(
    (one): Record<string, OpSettings> => Object.assign({}, ...sectionsOfTeam(policy, one).map(({ ops }) => ops)),
  );
  const added = own.flatMap(Object.keys).map((name) => [name, strictestOf(own.flatMap((ops) => ops[name] ?? []))]);
  return { ...policy, rules: rulesOfTeams(policy, teams), ops: { ...policy.ops, ...Object.fromEntries(added) } };
}

function assigned(
  release: Release,
  { release: envelope, variant, ...member }: Assignment,
  etag: string | null,
): FleetPolicy {
  const candidate = variant === 'candidate' ? release.candidate : undefined;
  return {
    policy: forTeam(candidate ?? release.stable, teamsOf(member)),
    signed: candidate ?? release.stable,
    serial: release.serial,
    signature: envelope.signature,
    variant: candidate ? 'candidate' : 'stable',
    inRollout: release.candidate !== undefined,
    team: member.team,
    teams: teamsOf(member),
    createdAt: release.created_at,
    package: release.package,
    etag,
  };
}

/** After a change of key or of signers, the last good release stays in force until one under the new has been taken. */
async function openHeld(envelope: Assignment['release'], enrolment: Enrolment): Promise<OpenedRelease> {
  const trust = trustOf(enrolment);
  let opened = await openRelease(envelope, trust);
  const keys = [...(enrolment.signers ? [enrolment.public_key] : []), ...enrolment.former_keys];
  const earlier = [
    ...(enrolment.former_signers ?? []).map((signers) => ({ signers })),
    ...keys.map((publicKey) => ({ publicKey, signers: undefined })),
  ];
  for (const former of earlier) {
    if (opened.refusal?.code === 'bad_signature') opened = await openRelease(envelope, { ...trust, ...former });
  }
  return opened;
}

/** The release that came with a managed install, which holds until the user has pulled one. */
async function packagedPolicy(home: Home, managed: ManagedEnrolment | undefined): Promise<FleetPolicy | undefined> {
  if (!managed?.release) return undefined;
  const { invite, public_key: publicKey, signers, team, teams, release: envelope } = managed;
  const { release, refusal } = await openRelease(envelope, {
    publicKey,
    signers,
    fleet: invite.fleet,
    minSerial: invite.serial,
  });
  if (refusal) throw new UserError(`${home.managed.enrolment} cannot be used: ${refusal.message}. ${ASK_THE_ADMIN}`);
  return assigned(release, { release: envelope, team, teams, variant: 'stable' }, null);
}

/** Undefined until a first release has come. The signature is checked again, since anyone could edit the file. */
export async function readFleetPolicy(home: Home): Promise<FleetPolicy | undefined> {
  const enrolment = readEnrolment(home);
  const managed = readManagedEnrolment(home);
  if (!enrolment || (managed && managed.invite.fleet !== enrolment.fleet)) return packagedPolicy(home, managed);
  // A pull writes the release before this mark, so the mark is looked at first.
  const hadRelease = fileStamp(home.onError.fleet) !== '';
  const held = readJson(home.release, HeldRelease, FIX);
  if (!held) {
    if (hadRelease) throw new UserError(`${home.release} is missing. ${FIX}`);
    return packagedPolicy(home, managed);
  }
  const { release, refusal } = await openHeld(held.release, enrolment);
  if (refusal) throw new UserError(`${home.release} cannot be used: ${refusal.message}. ${FIX}`);
  return assigned(release, held, held.etag);
}

/** The release and its ETag change together, in one file. */
export function writeFleetPolicy(home: Home, release: Release, assignment: Assignment, etag: string | null): void {
  writeJson(home.release, { format: 1, etag, ...assignment });
  replaceFile(home.onError.fleet, `${onUnreadable(assigned(release, assignment, etag).policy)}\n`);
}

/** Which fleet the release on disk is from. Nothing is verified, so this serves only where the enrolment is lost. */
export function fleetOfHeldRelease(home: Home): string | undefined {
  const payload = v.pipe(v.string(), v.parseJson(), v.object({ fleet: v.string() }));
  return readJson(home.release, v.object({ release: v.object({ payload }) }), FIX)?.release.payload.fleet;
}

export function removeFleetPolicy(home: Home): void {
  removeFile(home.onError.fleet);
  removeFile(home.release);
}
