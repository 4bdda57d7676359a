import type { Command } from 'commander';
import { attempt, UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { describeActivity } from '../../policy/activity.ts';
import { readFleetPolicy } from '../../policy/fleet-policy.ts';
import type { Device } from '../../store/device.ts';
import { ensureEnrolment } from '../../sync/managed-join.ts';
import { syncNow } from '../../sync/sync-now.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson } from '../output.ts';

const activityOf = ({ home }: Device): Promise<string | undefined> =>
  readFleetPolicy(home).then(
    (fleet) => fleet && describeActivity(fleet.policy),
    () => undefined,
  );

async function sync({ json }: JsonFlag): Promise<void> {
  const device = currentDevice();
  const enrolment = await ensureEnrolment(device);
  if (!enrolment) throw new UserError('This machine is in no fleet. Run `holdgate join CODE`.');
  const before = await activityOf(device);
  const { pulled, pushed, calls = 0, errors } = await syncNow(device, enrolment, attempt(currentWorld));
  const activity = await activityOf(device);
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
      activity !== before && (activity ?? 'Tool calls no longer go up to the fleet.'),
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
