import { Fleet, StoredRelease } from '../../schema/api.ts';
import { awaitingFleetKey, type Proposal, type ProposalSummary } from '../../schema/proposal.ts';
import { Readiness } from '../../schema/rollout.ts';
import { SIGNERS_LEVEL } from '../../schema/signers.ts';
import { plural } from '../base/text.ts';
import { get } from './commands/fleet/request.ts';
import type { JsonFlag } from './options.ts';
import { print, printJson, remark } from './output.ts';

export const describeProposed = ({ kind, serial }: ProposalSummary): string =>
  kind === 'release' ? `release ${serial}` : `version ${serial} of the signers`;

async function adviceOnFleetKey({ serial, public_key }: Fleet): Promise<string> {
  if (serial === 0) return '';
  const id = await awaitingFleetKey((await get(`/releases/${serial}`)).parse(StoredRelease).release, public_key);
  return id ? ` They keep their last release until someone with that key runs \`holdgate policy approve ${id}\`.` : '';
}

async function warnOfDevicesTooOldForSigners(fleet: Fleet): Promise<void> {
  const { devices, too_old } = (await get('/readiness', { level: String(SIGNERS_LEVEL) })).parse(Readiness);
  if (too_old === 0) return;
  remark(
    `Warning: ${too_old} of ${plural(devices, 'device')} ${too_old === 1 ? 'is' : 'are'} too old for signers, so the fleet's key alone ` +
      `sets policy there. \`holdgate fleet devices --problem signers_unknown\` lists them.${await adviceOnFleetKey(fleet)}`,
  );
}

/** A rotation with signers takes two steps, and until the second, the old key still sets policy on devices of 0.1.0. */
function warnOfUnfinishedRotation({ signers, public_key }: Fleet): void {
  if (!signers || signers.fleet_key === public_key) return;
  remark(
    'Warning: the signers have approved a new key for the fleet, which the server does not use yet. ' +
      'Run `holdgate fleet rotate-key` on the machine that has it.',
  );
}

export async function warnOfLooseEnds(fleet: Fleet): Promise<void> {
  warnOfUnfinishedRotation(fleet);
  await warnOfDevicesTooOldForSigners(fleet);
}

function outcomeOf(proposal: Proposal): string[] {
  const { id, state, missing, approvals } = proposal;
  const what = describeProposed(proposal);
  const names = approvals.map(({ name }) => name).join(', ') || 'nobody';
  if (state === 'published') return [`Published ${what}, approved by ${names}.`];
  if (state !== 'waiting') return [`The proposal of ${what} is ${state}, so nothing was published.`];
  return [
    `The proposal of ${what} is approved by ${names} so far. Nothing changes until ${missing === 1 ? 'another signer runs' : `${missing} more signers run`}:`,
    `  holdgate policy approve ${id}`,
  ];
}

/** For every command that makes or approves a proposal. In JSON, `serial` is null unless a release was published. */
export async function reportProposal(proposal: Proposal, { json }: JsonFlag, more: object = {}): Promise<void> {
  const { payload, signatures, fleet_signature, ...summary } = proposal;
  const isRelease = proposal.state === 'published' && proposal.kind === 'release';
  if (json) printJson({ serial: isRelease ? proposal.serial : null, ...more, proposal: summary });
  else print(...outcomeOf(proposal));
  if (proposal.state !== 'published') return;
  if (proposal.kind === 'signers' && proposal.serial === 1) {
    remark('Once the signers are all named, replace open invites and managed installs, since those do not name them.');
  }
  await warnOfLooseEnds((await get('/fleet')).parse(Fleet));
}
