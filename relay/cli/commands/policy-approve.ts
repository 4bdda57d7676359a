import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import * as v from 'valibot';
import { Sha256 } from '../../../schema/package.ts';
import { ProposalSummary } from '../../../schema/proposal.ts';
import { subjectOf } from '../../../schema/provenance.ts';
import { approveReviewed, countersign, fetchProposal, requireSigner, reviewProposal } from '../../admin/review.ts';
import { reachFleet } from '../../admin/session.ts';
import { UserError } from '../../base/errors.ts';
import { currentHome } from '../../host/home.ts';
import { isPersonAtTerminal } from '../op-action.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../options.ts';
import { print, printJson, printTable } from '../output.ts';
import { describeProposed, reportProposal } from '../proposal-report.ts';
import { reviewLines } from '../review-lines.ts';
import { ask, list } from './fleet/request.ts';

interface Options extends JsonFlag {
  yes?: boolean;
  dryRun?: boolean;
}

const proposalId = parsedBy(
  v.pipe(v.string(), v.trim(), v.toLowerCase(), v.message(Sha256, "Expected a proposal's whole id, of 64 characters")),
);

async function listWaiting({ json }: JsonFlag): Promise<void> {
  const waiting = await list('/proposals', ProposalSummary, { state: 'waiting' });
  if (json) return printJson(waiting);
  if (waiting.length === 0) return print('No proposal is waiting.');
  const rows = waiting.map((one) => [
    one.id,
    describeProposed(one),
    one.proposed_by,
    one.approvals.map(({ name }) => name).join(', ') || '-',
    String(one.missing),
    subjectOf(one.message ?? '-'),
  ]);
  printTable([['ID', 'WHAT', 'PROPOSED BY', 'APPROVED BY', 'NEEDS', 'MESSAGE'], ...rows]);
}

async function confirm({ json }: JsonFlag): Promise<void> {
  if (json || !isPersonAtTerminal()) throw new UserError('Nothing was signed. To approve this, add --yes.');
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question('Approve this? [y/N] ').catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('Nothing was signed.');
}

async function approve(id: string | undefined, options: Options): Promise<void> {
  const { json, yes, dryRun } = options;
  if (id === undefined) {
    if (yes) throw new UserError('Nothing was signed: --yes needs the id of the proposal that you have read.');
    return listWaiting(options);
  }
  const reached = await reachFleet(currentHome());
  const proposal = await fetchProposal(reached, id);
  if (proposal.state === 'published') {
    const countersigned = !dryRun && (await countersign(reached, proposal));
    if (json) return printJson({ serial: proposal.kind === 'release' ? proposal.serial : null, countersigned });
    return print(
      `The signers have approved ${describeProposed(proposal)} already.`,
      countersigned && "The fleet's key has now signed it too, for devices that are too old for signers.",
    );
  }
  const review = await reviewProposal(reached, proposal);
  const lines = reviewLines(review, reached.fleet);
  if (!json) print(...lines);
  if (dryRun) return json ? printJson({ serial: null, review: lines }) : print('Nothing was signed.');
  requireSigner(reached, review);
  if (!yes) await confirm(options);
  await reportProposal(await approveReviewed(reached, review), options, { review: lines });
}

async function withdraw(id: string): Promise<void> {
  await ask('DELETE', `/proposals/${id}`);
  print(`Proposal ${id} is withdrawn.`);
}

export function defineApprovals(policy: Command): void {
  policy
    .command('approve')
    .description("show all that a proposal changes, and sign it as one of the fleet's signers")
    .argument('[id]', 'the proposal; without it, those that are waiting are listed', proposalId)
    .option('--yes', 'sign without asking')
    .option('--dry-run', 'show it, and sign nothing; any API token will do')
    .addOption(jsonOption())
    .action(approve);
  policy
    .command('withdraw')
    .description('take back a proposal that is waiting')
    .argument('<id>', 'the proposal', proposalId)
    .action(withdraw);
}
