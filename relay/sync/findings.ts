// Sends this machine's findings to the fleet, and brings down those of the repositories that it works in.
import { durationMs } from '../../schema/common.ts';
import { DEFAULT_HALF_LIFE } from '../../schema/ops/coordination.ts';
import { type FindingsReport, MAX_REPOS, ServedFindings, Stamps } from '../../schema/sharing.ts';
import { HOUR_MS, MINUTE_MS } from '../../schema/time.ts';
import { createLayerLoader } from '../agents/policy.ts';
import type { World } from '../effects/world.ts';
import { isActive } from '../engine/layer.ts';
import { SharedFindings } from '../ops/knowledge/shared-tables.ts';
import { sharedBy, sharingIn } from '../ops/knowledge/sharing.ts';
import type { Enrolment } from '../policy/enrolment.ts';
import type { FleetPolicy } from '../policy/fleet-policy.ts';
import { admitsRepository } from '../rules/scope.ts';
import type { Device } from '../store/device.ts';
import { ApiFailure, callApi } from './api-client.ts';
import { withRejoinAdvice } from './tracking.ts';

/** One request looks at all of a device's repositories. */
export const LOOK_EVERY_MS = 5 * MINUTE_MS;
/** Each finding that was used costs the server a written row, so uses are gathered first. */
export const USES_EVERY_MS = 4 * HOUR_MS;
/** For one repository in one run, so that a server cannot keep the device talking. */
const MAX_EXCHANGES = 25;

const tablesOf = ({ store }: Device): SharedFindings => store.get().tables(SharedFindings);

/** Setting the clock back must not put a step off. */
const hasPassed = (ms: number, since: number, now: number): boolean => Math.abs(now - since) >= ms;

/** Has the next look cover this repository, though no session has worked in it yet. */
export async function followRepository(device: Device, here: World): Promise<void> {
  const sharing = sharingIn((await createLayerLoader(device.home).load([])).all, here);
  if (sharing) tablesOf(device).follow(sharing.repo, device.now());
}

/** Drops what the policy no longer lets the device hold. It needs no network. */
function applyPolicy(device: Device, { policy, teams }: FleetPolicy): void {
  const shared = tablesOf(device);
  device.store.get().transaction(() => {
    for (const board of shared.boards()) {
      if (sharedBy(policy) && admitsRepository(policy, board.repo)) shared.holdFor(board, teams);
      else shared.unfollow(board.repo);
    }
  });
}

async function exchange(device: Device, enrolment: Enrolment, report: FindingsReport, halfLifeMs: number) {
  const answer = await callApi(enrolment, 'POST', '/device/findings', { body: report, signal: device.signal });
  const served = answer.parse(ServedFindings);
  const now = device.now();
  device.store.get().transaction(() => {
    tablesOf(device).markSent(report, now);
    tablesOf(device).replace(report.repo, served, { now, halfLifeMs });
  });
}

async function changedRepos(device: Device, enrolment: Enrolment): Promise<string[]> {
  const boards = tablesOf(device).boards().slice(0, MAX_REPOS);
  if (boards.length === 0) return [];
  const request = { body: { repos: boards.map(({ repo }) => repo) }, signal: device.signal };
  const { stamps } = (await callApi(enrolment, 'POST', '/device/findings/stamps', request)).parse(Stamps);
  return boards.filter(({ stamp }, index) => stamp !== stamps[index]).map(({ repo }) => repo);
}

/** Costs no request unless there is something to send, a look is due, or `always` is set. */
export async function shareFindings(device: Device, enrolment: Enrolment, { always = false } = {}): Promise<void> {
  const shared = tablesOf(device);
  const now = device.now();
  const looks = shared.boards().some(({ checked_at }) => always || hasPassed(LOOK_EVERY_MS, checked_at, now));
  if (!looks && shared.reposWithUnsent().length === 0) return;
  // Loading the layers also puts their own patterns of secrets in force for what comes down.
  const { fleet } = await createLayerLoader(device.home).load([]);
  if (!fleet || !isActive(fleet)) return;
  applyPolicy(device, fleet);

  const halfLifeMs = durationMs(sharedBy(fleet.policy)?.half_life ?? DEFAULT_HALF_LIFE);
  const withUses = shared
    .boards()
    .filter(({ uses_sent_at }) => looks && (always || hasPassed(USES_EVERY_MS, uses_sent_at, now)))
    .flatMap(({ repo }) => (shared.unsentUses(repo).length > 0 ? repo : []));
  try {
    const changed = looks ? await changedRepos(device, enrolment) : [];
    for (const repo of new Set([...shared.reposWithUnsent(), ...changed, ...withUses])) {
      for (let round = 0; round === 0 || (round < MAX_EXCHANGES && shared.reposWithUnsent().includes(repo)); round++) {
        const used = round === 0 && withUses.includes(repo) ? shared.unsentUses(repo) : [];
        await exchange(device, enrolment, shared.report(repo, used), halfLifeMs);
      }
    }
    if (looks) shared.markChecked(now);
  } catch (error) {
    // A device that was revoked or erased would never hear of a later removal, so it keeps nothing of the others'.
    if (error instanceof ApiFailure && error.status === 401 && error.code) shared.dropAllReceived();
    throw withRejoinAdvice(device, error);
  }
}
