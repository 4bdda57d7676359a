import type { Command } from 'commander';
import { Fleet } from '../../../../schema/api.ts';
import type { CompiledPolicy } from '../../../../schema/policy.ts';
import { diffPolicies } from '../../../../schema/policy-diff.ts';
import { Rollout } from '../../../../schema/rollout.ts';
import {
  type Base,
  fetchRollout,
  policyBeforeLastChange,
  policyOfRelease,
  publishOn,
  readBase,
} from '../../../admin/publish.ts';
import { readAdmin } from '../../../admin/session.ts';
import { UserError } from '../../../base/errors.ts';
import { currentHome } from '../../../host/home.ts';
import { ApiFailure } from '../../../sync/api-client.ts';
import { diffLines } from '../../diff-lines.ts';
import { type MessageFlag, messageOption } from '../../message-option.ts';
import { type JsonFlag, jsonOption, wholeNumber } from '../../options.ts';
import { print, printJson } from '../../output.ts';
import { summarise } from '../../policy-file.ts';
import { reportProposal } from '../../proposal-report.ts';
import { rolloutLines } from '../../rollout-lines.ts';
import { ask, get } from './request.ts';

const NONE = 'The newest release has no rollout. `holdgate policy publish FILE --rollout 1,10,50,100` starts one.';

async function newestRollout(): Promise<Rollout | undefined> {
  const { serial } = (await get('/fleet')).parse(Fleet);
  return fetchRollout(readAdmin(currentHome()), serial).catch((error: unknown) => {
    if (error instanceof ApiFailure && error.code === 'not_found') return undefined;
    throw error;
  });
}

function report(rollout: Rollout | undefined, { json }: JsonFlag): void {
  if (json) printJson(rollout ?? null);
  else print(...(rollout ? rolloutLines(rollout) : [NONE]));
}

async function show(serial: number | undefined, options: JsonFlag): Promise<void> {
  report(await (serial ? fetchRollout(readAdmin(currentHome()), serial) : newestRollout()), options);
}

async function steer(verb: string, bodyFor: (rollout: Rollout) => object, options: JsonFlag): Promise<void> {
  const rollout = await newestRollout();
  if (!rollout) throw new UserError(`${NONE} \`holdgate fleet rollout revert\` goes back to the policy before.`);
  const answer = await ask('POST', `/rollouts/${rollout.serial}/${verb}`, bodyFor(rollout));
  report(answer.parse(Rollout), options);
}

async function finish({ message, json }: JsonFlag & MessageFlag): Promise<void> {
  const base = await readBase(currentHome());
  const { rollout, settled } = base;
  if (!rollout || !settled) throw new UserError(NONE);
  if (rollout.state !== 'complete') {
    throw new UserError(
      `The rollout of release ${rollout.serial} is ${rollout.state}. Only a complete one can be finished.`,
    );
  }
  const content = { stable: settled, finish: true, provenance: { message } };
  const { serial, proposal } = await publishOn(base, content, Date.now());
  if (proposal) return reportProposal(proposal, { json }, { changes: [] });
  if (json) return printJson({ serial, changes: [] });
  print(
    `Every device gets the candidate of release ${rollout.serial} already: ${summarise(settled)}.`,
    `Published release ${serial}, which makes it the only policy.`,
  );
}

/** What going back to a policy means for devices. */
function effectOfRevert({ rollout, settled }: Base, policy: CompiledPolicy): string {
  const gist = summarise(policy);
  if (diffPolicies(settled, policy).length > 0) return `Every device changes to this policy at its next poll: ${gist}.`;
  if (rollout?.state === 'running') {
    return `Devices on the candidate of release ${rollout.serial} return to stable at their next poll, and the others stay on it: ${gist}.`;
  }
  return rollout?.state === 'halted'
    ? `The halt of release ${rollout.serial} has sent every device back to stable, and they stay on it: ${gist}.`
    : `Devices run that policy already: ${gist}.`;
}

interface RevertFlags extends JsonFlag, MessageFlag {
  to?: number;
  dryRun?: boolean;
}

async function revert({ to, dryRun, message, json }: RevertFlags): Promise<void> {
  const base = await readBase(currentHome());
  const policy = await (to === undefined ? policyBeforeLastChange(base) : policyOfRelease(base, to));
  const candidate = base.release?.candidate;
  const changes = diffPolicies(base.rollout?.state === 'running' ? candidate : base.settled, policy);
  // A halted candidate is still signed, so the server could hand it out again until a new release replaces it.
  const isDue = !dryRun && (changes.length > 0 || candidate !== undefined);
  const content = { stable: policy, revert: true, provenance: { message } };
  const { serial = null, proposal } = isDue ? await publishOn(base, content, Date.now()) : {};
  if (proposal) {
    if (!json) print(...diffLines(changes));
    return reportProposal(proposal, { json }, { changes });
  }
  if (json) return printJson({ serial, changes });
  print(
    ...(changes.length > 0 ? diffLines(changes) : []),
    `${dryRun ? 'Without --dry-run: ' : ''}${effectOfRevert(base, policy)}`,
    serial ? `Published release ${serial}, with that as the only policy.` : 'Nothing was published.',
  );
}

export function define(fleet: Command): void {
  const command = fleet.command('rollout').description('show, advance, halt, finish or revert a rollout');
  const verb = (name: string, description: string, isDefault = false): Command =>
    command.command(name, { isDefault }).description(description).addOption(jsonOption());
  verb('show', 'show its stage and evidence (the default)', true)
    .argument('[serial]', 'a release (default: the newest)', wholeNumber)
    .action(show);
  verb('advance', 'move to the next stage without waiting').action((options: JsonFlag) =>
    steer('advance', ({ stage }) => ({ from: stage }), options),
  );
  verb('halt', 'send every device back to stable; this needs no signing key')
    .option('--reason <text>', 'why, for the audit log and the webhook')
    .action((options: JsonFlag & { reason?: string }) => steer('halt', () => ({ reason: options.reason }), options));
  verb('finish', "sign a complete rollout's candidate as the only policy").addOption(messageOption()).action(finish);
  verb('revert', 'undo the last change of policy, on every device at once; a repeat does nothing')
    .option('--to <serial>', "that release's policy instead", wholeNumber)
    .option('--dry-run', 'show what would change, and publish nothing')
    .addOption(messageOption())
    .action(revert);
}
