import * as v from 'valibot';
import { type Fleet, Published, ReleaseSummary, StoredRelease } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { diffPolicies } from '../../schema/policy-diff.ts';
import type { Proposal } from '../../schema/proposal.ts';
import { openRelease, Release } from '../../schema/release.ts';
import { Readiness, Rollout, type RolloutPlan, settledPolicy } from '../../schema/rollout.ts';
import { trustIn } from '../../schema/signers.ts';
import { sign } from '../../schema/signing.ts';
import { UserError } from '../base/errors.ts';
import type { Home } from '../host/home.ts';
import { forOlderDevices } from '../policy/older-devices.ts';
import { ApiFailure, callApi, type Endpoint, listAll } from '../sync/api-client.ts';
import { proposeRelease } from './propose.ts';
import { withPublisher } from './provenance.ts';
import { notePublished, type Reached, reachFleet, refuseIfRestored, requireFleetKey } from './session.ts';

/** The release is verified, since its policies may be signed again in the next one. */
async function fetchRelease(endpoint: Endpoint, fleet: Fleet, serial: number): Promise<Release> {
  const stored = (await callApi(endpoint, 'GET', `/releases/${serial}`)).parse(StoredRelease);
  const trust = { ...trustIn(fleet), minSerial: serial };
  const { release, refusal } = await openRelease(stored.release, trust);
  if (release?.serial === serial) return release;
  const problem = refusal?.message ?? 'the server gave another';
  const hint =
    serial < fleet.serial
      ? ' One from before a change of key or signers is not trusted: publish its policy from the file.'
      : '';
  throw new UserError(`Nothing was published, since release ${serial} is unusable: ${problem}.${hint}`);
}

/** Undefined until a first release is published. */
export const currentRelease = async (endpoint: Endpoint, fleet: Fleet): Promise<Release | undefined> =>
  fleet.serial === 0 ? undefined : fetchRelease(endpoint, fleet, fleet.serial);

export const fetchRollout = async (endpoint: Endpoint, serial: number): Promise<Rollout> =>
  (await callApi(endpoint, 'GET', `/rollouts/${serial}`)).parse(Rollout);

const rolloutOf = async (endpoint: Endpoint, release: Release | undefined): Promise<Rollout | undefined> =>
  release?.candidate ? fetchRollout(endpoint, release.serial) : undefined;

/** The fleet's state that the next release builds on. It has no release or policy until a first is published. */
export interface Standing {
  endpoint: Endpoint;
  fleet: Fleet;
  release: Release | undefined;
  rollout: Rollout | undefined;
  settled: CompiledPolicy | undefined;
}

export type Base = Standing & Reached;

async function standingOf({ endpoint, fleet }: Pick<Standing, 'endpoint' | 'fleet'>): Promise<Standing> {
  const release = await currentRelease(endpoint, fleet);
  const rollout = await rolloutOf(endpoint, release);
  return { endpoint, fleet, release, rollout, settled: release && settledPolicy(release, rollout) };
}

/** For a review, which needs only a viewer's token. Nothing that it returns can be published on. */
export const readStanding = async (home: Home): Promise<Standing> => standingOf(await reachFleet(home));

/** Where this machine has a key, a dry run fails as publishing would. */
export async function readForDryRun(home: Home): Promise<Standing> {
  const reached = await reachFleet(home);
  return reached.keys ? readBase(home) : standingOf(reached);
}

export async function readBase(home: Home): Promise<Base> {
  const reached = await reachFleet(home);
  // Where there are signers, proposing takes no key.
  if (!reached.fleet.signers) requireFleetKey(reached);
  refuseIfRestored(home, reached.endpoint, reached.fleet);
  return { ...reached, ...(await standingOf(reached)) };
}

export const fetchReadiness = async (endpoint: Endpoint, content: Content): Promise<Readiness> =>
  (await callApi(endpoint, 'GET', `/readiness?level=${forOlderDevices(Release, content).level}`)).parse(Readiness);

/** A device with a release that the server lacks shows that the server was restored from a backup. */
export const hasDevicesAhead = async (endpoint: Endpoint): Promise<boolean> =>
  (await listAll(endpoint, '/devices', v.unknown(), { problem: 'ahead' }, 1)).length > 0;

export type Content = Pick<Release, 'stable' | 'candidate' | 'package' | 'revert' | 'finish' | 'provenance'>;

/** In a fleet with signers, a release is a proposal first. */
export type Outcome = { serial: number; proposal?: undefined } | { serial?: undefined; proposal: Proposal };

/** Publishes or proposes the next release. It fails if someone else published after the base was read. */
export async function publishOn(base: Base, content: Content, now: number, plan?: RolloutPlan): Promise<Outcome> {
  const { endpoint, fleet } = base;
  const release: Release = {
    format: 1,
    fleet: fleet.id,
    serial: fleet.serial + 1,
    // Devices refuse a release that is dated before their own, and admins' clocks differ.
    created_at: timestamp(Math.max(now, base.release ? Date.parse(base.release.created_at) + 1 : 0)),
    package: base.release?.package,
    ...forOlderDevices(Release, content),
    provenance: await withPublisher(endpoint, content.provenance),
  };
  if (fleet.signers) return { proposal: await proposeRelease(base, release, plan) };
  const envelope = await sign('release', release, requireFleetKey(base));
  const { refusal } = await openRelease(envelope, { publicKey: fleet.public_key, fleet: fleet.id, minSerial: 0 });
  if (refusal) throw new UserError(`Nothing was published: ${refusal.message}.`);
  try {
    const answer = await callApi(endpoint, 'POST', '/releases', { body: { ...envelope, rollout: plan } });
    const { serial } = answer.parse(Published);
    notePublished(base.home, { ...fleet, serial: release.serial });
    return { serial };
  } catch (error) {
    if (!(error instanceof ApiFailure) || error.code !== 'serial_conflict') throw error;
    throw new UserError(
      `Nothing was published: someone else published release ${release.serial} first. See what yours would undo with --dry-run.`,
    );
  }
}

/** With a plan, the policy is the candidate. */
export const contentFor = ({ settled }: Standing, policy: CompiledPolicy, plan: RolloutPlan | undefined): Content =>
  plan && settled ? { stable: settled, candidate: policy } : { stable: policy };

// The rest finds the policy for a revert. Devices refuse an older release, so it is signed again under a new serial.

const undoneAlready = (what: string): UserError =>
  new UserError(
    `Nothing was published, and devices keep the policy that they run: ${what}. ` +
      'To go to another, name its release with --to SERIAL, and look first with --dry-run.',
  );

/** A candidate that did not reach everyone is never gone back to. */
export async function policyOfRelease({ endpoint, fleet }: Base, serial: number): Promise<CompiledPolicy> {
  const release = await fetchRelease(endpoint, fleet, serial);
  return settledPolicy(release, await rolloutOf(endpoint, release));
}

/** Throws when the last change is undone already, so that a repeat neither reaches further back nor restores it. */
export async function policyBeforeLastChange(base: Base): Promise<CompiledPolicy> {
  const { endpoint, fleet } = base;
  if (base.release?.candidate) return base.release.stable;
  const differs = (policy: CompiledPolicy): boolean => diffPolicies(base.settled, policy).length > 0;
  for (const { serial } of await listAll(endpoint, '/releases', ReleaseSummary)) {
    if (serial > fleet.serial) continue;
    const release = await fetchRelease(endpoint, fleet, serial);
    const settled = settledPolicy(release, await rolloutOf(endpoint, release));
    const different = [settled, release.stable].find(differs);
    if (different) return different;
    if (release.revert) throw undoneAlready(`release ${serial} has reverted the last change already`);
    if (release.candidate && differs(release.candidate)) {
      throw undoneAlready(`the last change was the rollout of release ${serial}, which is undone already`);
    }
  }
  throw new UserError('The fleet has had no other policy to go back to.');
}
