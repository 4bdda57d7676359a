// What a signer's machine checks before it shows a proposal. The server and the proposer may both be lying.
import { isDeepStrictEqual } from 'node:util';
import { Proposal, proposalId } from '../../schema/proposal.ts';
import { Release, readProposedRelease } from '../../schema/release.ts';
import { MAX_SERIAL_JUMP } from '../../schema/rotation.ts';
import {
  type Approvable,
  approvalsMissing,
  approversAmong,
  comesNext,
  hashOfPayload,
  type Signers,
  signersIn,
  trustIn,
} from '../../schema/signers.ts';
import { signText } from '../../schema/signing.ts';
import { attempt, UserError } from '../base/errors.ts';
import { readEnrolment } from '../policy/enrolment.ts';
import { forOlderDevices } from '../policy/older-devices.ts';
import { callApi } from '../sync/api-client.ts';
import { releaseInForce, signaturesFor, submitProposal } from './propose.ts';
import { currentRelease } from './publish.ts';
import { fleetKeyOf, lastPublished, type Reached, signerKeyOf } from './session.ts';

/** `base` is the verified release in force. It is missing before the first, and when the server has lost releases. */
type Content =
  | { release: Release; base: Release | undefined; next?: undefined }
  | { release?: undefined; base?: undefined; next: Signers };

export type Review = Content & {
  proposal: Proposal;
  /** The signers whose approvals this machine has verified. */
  approvedBy: string[];
  missing: number;
};

const refusal = (cause: string): UserError => new UserError(`Nothing was signed: ${cause}.`);

const subjectOf = ({ kind, payload, signatures }: Proposal): Approvable => ({ type: kind, payload, signatures });

export async function fetchProposal({ endpoint }: Reached, id: string): Promise<Proposal> {
  const proposal = (await callApi(endpoint, 'GET', `/proposals/${id}`)).parse(Proposal);
  if ((await proposalId(proposal.kind, proposal.payload)) === id) return { ...proposal, id };
  throw refusal(`${endpoint.url} sent other bytes than that id names. Find out why before you go on`);
}

/** The highest serial that this machine knows the fleet to have had, without asking the server. */
function highestSerialKnown({ home, fleet }: Reached): number {
  const enrolment = attempt(() => readEnrolment(home));
  const asDevice = enrolment && enrolment.fleet === fleet.id ? enrolment.serial : 0;
  return Math.max(lastPublished(home, fleet), fleet.signers?.release?.serial ?? 0, asDevice);
}

/** Writes again what was read. Anything that the diff would not show, such as an unknown field, makes the two differ. */
function requireNothingHidden(payload: string, read: object): void {
  const signed: unknown = JSON.parse(payload);
  if (JSON.stringify(signed) === payload && isDeepStrictEqual(signed, JSON.parse(JSON.stringify(read)))) return;
  throw refusal(
    'the proposal holds something that this version of Holdgate cannot show. Use the same version as its proposer',
  );
}

async function checkRelease(reached: Reached, payload: string): Promise<Content> {
  const { endpoint, fleet } = reached;
  if (!fleet.signers) throw refusal('this fleet has no signers');
  const known = highestSerialKnown(reached);
  const newest = Math.max(fleet.serial, known);
  const { release, refusal: unfit } = readProposedRelease(payload, { ...trustIn(fleet), minSerial: 0 });
  if (unfit) throw refusal(unfit.message);
  if (release.serial <= newest) throw refusal(`it would be release ${release.serial}, and the fleet has had ${newest}`);
  if (release.serial > newest + MAX_SERIAL_JUMP) throw refusal(`it skips more than ${MAX_SERIAL_JUMP} serials`);
  requireNothingHidden(payload, forOlderDevices(Release, release));
  return { release, base: fleet.serial < known ? undefined : await currentRelease(endpoint, fleet) };
}

async function checkSigners(reached: Reached, payload: string): Promise<Content> {
  const { fleet } = reached;
  const next = await signersIn(payload);
  if (!next || !comesNext(next, trustIn(fleet))) throw refusal("it does not follow from the fleet's current signers");
  requireNothingHidden(payload, { ...next, sha256: undefined });
  // Devices take the release that a set names without any approval of its own.
  if (fleet.serial < highestSerialKnown(reached) || !isDeepStrictEqual(next.release, await releaseInForce(reached))) {
    throw refusal('it vouches for another release than the one in force');
  }
  return { next };
}

export async function reviewProposal(reached: Reached, proposal: Proposal): Promise<Review> {
  const { signers } = reached.fleet;
  const { state, kind, payload } = proposal;
  if (state === 'stale') throw refusal('the fleet has changed since the proposal was made, so it must be made again');
  if (state !== 'waiting') throw refusal(`the proposal has been ${state}`);
  const content = await (kind === 'release' ? checkRelease : checkSigners)(reached, payload);
  const subject = subjectOf(proposal);
  const everyone = [...(signers?.signers ?? []), ...(content.next?.signers ?? [])];
  const approvedBy = [...new Set((await approversAmong(everyone, subject, signers)).map(({ name }) => name))];
  return { ...content, proposal, approvedBy, missing: await approvalsMissing(subject, signers, content.next) };
}

export function requireSigner(reached: Reached, { next }: Review): void {
  if (signerKeyOf(reached, next)) return;
  throw refusal("this machine has no key of one of the fleet's signers. See `holdgate fleet signers`");
}

export async function approveReviewed(reached: Reached, { proposal, next }: Review): Promise<Proposal> {
  const signatures = await signaturesFor(reached, subjectOf(proposal), next);
  return submitProposal(reached, `/proposals/${proposal.id}/approvals`, signatures);
}

/** Signs the release in force with the fleet's key, for devices that are too old for signers. False if it is another. */
export async function countersign(reached: Reached, { id, kind, payload }: Proposal): Promise<boolean> {
  const key = fleetKeyOf(reached);
  if (!key || kind !== 'release') return false;
  if ((await releaseInForce(reached))?.sha256 !== (await hashOfPayload(payload))) return false;
  const { signature } = await signText('release', payload, key);
  await submitProposal(reached, `/proposals/${id}/approvals`, { fleet_signature: signature });
  return true;
}
