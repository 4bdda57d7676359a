import { type Command, Option } from 'commander';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import { type FleetRecord, MAX_REASON_LENGTH, RECORD_FORMAT } from '../../../schema/record.ts';
import type { ReportReply } from '../../../schema/report.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { ago, oneLine } from '../../base/text.ts';
import { excerpt, redact } from '../../effects/redaction/redact.ts';
import { isActive } from '../../engine/layer.ts';
import { readEnrolment } from '../../policy/enrolment.ts';
import type { Delivery, Records } from '../../store/records.ts';
import { push } from '../../sync/push.ts';
import { reasonOption } from '../appeal-options.ts';
import { currentDevice } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson, printTable, remark } from '../output.ts';

const EVERY = Number.MAX_SAFE_INTEGER;

/** Finds the latest reject. If one call has several, the one that blocked it is preferred. */
function findRefusal(records: Records, which: string | undefined) {
  const rejects = records
    .list({ kind: 'reject', limit: EVERY })
    .flatMap(({ record, delivery }) => (record.kind === 'reject' ? [{ reject: record, delivery }] : []))
    .filter(({ reject }) => which === undefined || [reject.id, reject.rule ?? reject.op].includes(which));
  const latest = rejects.filter(({ reject }) => reject.ts === rejects.at(-1)?.reject.ts);
  const found = latest.findLast(({ reject }) => !reject.suppressed && reject.action !== 'warn') ?? latest.at(-1);
  if (found) return found;
  throw new UserError(`This machine has logged no refusal${which ? ` by ${which}` : ''}. See \`holdgate rejects\`.`);
}

async function report(which: string | undefined, { reason, json }: JsonFlag & { reason?: string }): Promise<void> {
  const device = currentDevice();
  const { records } = device.store.complete();
  const { reject, delivery } = findRefusal(records, which);
  const { op, rule, layer } = reject;
  const name = rule ?? op;
  const enrolment = readEnrolment(device.home);
  if (!enrolment || layer !== 'fleet') {
    throw new UserError(`${name} is of the ${layer} policy, and no fleet here would hear of it. Change that policy.`);
  }
  const earlier = records.list({ kind: 'report', limit: EVERY });
  if (earlier.some(({ record }) => record.kind === 'report' && record.reject === reject.id)) {
    throw new UserError(`That refusal by ${name} has been reported already.`);
  }

  // Loading the policies puts their `privacy.redact` in force.
  const { fleet } = await createLayerLoader(device.home).load([]);
  if (fleet && !isActive(fleet)) throw new UserError(`Nothing was reported. ${fleet.problem}`);

  const now = device.now();
  const { session, agent, repo, serial, variant } = reject;
  const evidence = fleet?.policy.privacy?.evidence === false ? '' : redact(reject.evidence);
  // What happened outside the fleet's scope stays here, even in a report.
  const particulars = delivery === 'local' ? { evidence: '' } : { evidence, session, agent, repo };
  const record: FleetRecord = {
    ...{ id: timePrefixedId(now), format: RECORD_FORMAT, ts: timestamp(now), serial, variant },
    ...{ kind: 'report', reject: reject.id, op, rule, ...particulars },
    reason: reason && excerpt(reason, MAX_REASON_LENGTH),
  };
  records.add(record, true);
  await push(device, enrolment).catch((error: unknown) => remark(`It will be sent later. ${messageOf(error)}`));
  if (json) printJson(record);
  else
    print(
      `Reported the refusal by ${name}, ${ago(reject.ts)}: ${oneLine(particulars.evidence) || '(the call stays on this machine)'}`,
      '`holdgate report --list` shows the answer when it has come.',
    );
}

function describeAnswer(answer: ReportReply | null, delivery: Delivery): string {
  if (answer) return `closed by ${answer.closed_by}${answer.reply ? `: ${answer.reply}` : ''}`;
  return delivery === 'sent' ? 'none so far' : 'the server does not have the report';
}

function listReports({ json }: JsonFlag): void {
  const { records, replies } = currentDevice().store.complete();
  const answers = new Map(replies.list().map((reply) => [reply.record, reply]));
  const reports = records.list({ kind: 'report', limit: EVERY }).flatMap(({ record, delivery }) => {
    if (record.kind !== 'report') return [];
    const { id, ts, rule = record.op, reason = null } = record;
    return [{ id, ts, rule, reason, delivery, answer: answers.get(id) ?? null }];
  });
  const rows = reports.map(({ ts, rule, reason, delivery, answer }) => [
    ...[ago(ts), rule, reason ?? '-'],
    describeAnswer(answer, delivery),
  ]);
  if (json) printJson(reports);
  else if (rows.length === 0) print('This machine has reported no refusal.');
  else printTable([['REPORTED', 'RULE', 'REASON', 'ANSWER'], ...rows]);
}

export function define(command: Command): void {
  command
    .description("tell the fleet's admins that a refusal was wrong")
    .argument('[which]', "a rule, for its latest refusal, or a reject's id (default: the latest of all)")
    .addOption(reasonOption('why it was wrong'))
    .addOption(
      new Option('--list', "show this machine's reports and their answers, as of its last poll").conflicts('reason'),
    )
    .addOption(jsonOption())
    .action((which, options) => (options.list ? listReports(options) : report(which, options)));
}
