import type { Command } from 'commander';
import { attempt, UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { describeSharing } from '../../ops/knowledge/sharing.ts';
import { describeActivity } from '../../policy/activity.ts';
import { readFleetPolicy } from '../../policy/fleet-policy.ts';
import type { Device } from '../../store/device.ts';
import { ensureEnrolment } from '../../sync/managed-join.ts';
import { syncNow } from '../../sync/sync-now.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson } from '../output.ts';

/** What the user is told when a release changes it. */
const disclosuresOf = ({ home }: Device): Promise<{ activity?: string; sharing?: string }> =>
  readFleetPolicy(home).then(
    (fleet) => (fleet ? { activity: describeActivity(fleet.policy), sharing: describeSharing(fleet.policy) } : {}),
    () => ({}),
  );

async function sync({ json }: JsonFlag): Promise<void> {
  const device = currentDevice();
  const enrolment = await ensureEnrolment(device);
  if (!enrolment) throw new UserError('This machine is in no fleet. Run `holdgate join CODE`.');
  const before = await disclosuresOf(device);
  const { pulled, pushed, calls = 0, errors } = await syncNow(device, enrolment, attempt(currentWorld));
  const { activity, sharing } = await disclosuresOf(device);
  const problem = attempt(() => device.store.get().facts.get('activity_problem'));
  if (json) {
    const pull = pulled ? { serial: pulled.serial, changed: pulled.changed } : null;
    printJson({
      ok: errors.length === 0,
      pull,
      push: pushed ?? null,
      ...((activity || calls > 0) && { activity: { sent: calls } }),
      errors,
    });
  } else {
    print(
      pulled &&
        (pulled.serial
          ? `Release ${pulled.serial} is ${pulled.changed ? 'now' : 'still'} in force.`
          : 'No release yet.'),
      activity !== before.activity && (activity ?? 'Tool calls no longer go up to the fleet.'),
      sharing !== before.sharing && (sharing ?? 'Findings no longer go up to the fleet.'),
      pushed &&
        `Sent ${plural(pushed.sent, 'record')}${pushed.refused ? `; the server refused ${pushed.refused}` : ''}.`,
      calls > 0 && `Sent the activity of ${plural(calls, 'call')}.`,
      activity && problem?.is_declined && problem.message,
    );
  }
  if (errors.length > 0) throw new UserError(errors.join('\n'));
}

export function define(command: Command): void {
  command.description('pull the policy and push the whole outbox now').addOption(jsonOption()).action(sync);
}
