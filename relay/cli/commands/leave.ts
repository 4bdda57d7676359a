import type { Command } from 'commander';
import { messageOf, UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { fileStamp } from '../../host/files.ts';
import { hasLostEnrolment, readEnrolment } from '../../policy/enrolment.ts';
import { refuseIfManaged } from '../../policy/managed-enrolment.ts';
import type { Device } from '../../store/device.ts';
import { sendActivity } from '../../sync/activity.ts';
import { callApi } from '../../sync/api-client.ts';
import { forgetFleet } from '../../sync/membership.ts';
import { flush } from '../../sync/sync-now.ts';
import { currentDevice } from '../context.ts';
import { print, remark } from '../output.ts';
import { updateSandboxes } from '../update-sandboxes.ts';

async function signOff(device: Device): Promise<void> {
  const enrolment = readEnrolment(device.home);
  if (!enrolment) return;
  await flush(device, enrolment);
  await sendActivity(device, enrolment, { always: true });
  await callApi(enrolment, 'DELETE', '/device');
}

function describeUnsent(records: number, calls: number): string {
  const parts = [records > 0 && plural(records, 'record'), calls > 0 && `the activity of ${plural(calls, 'call')}`];
  return parts.filter(Boolean).join(' and ');
}

async function leave({ force }: { force?: boolean }): Promise<void> {
  const device = currentDevice();
  refuseIfManaged(device.home, 'it cannot leave the fleet');
  if (!fileStamp(device.home.enrolment) && !hasLostEnrolment(device.home)) return print('This machine is in no fleet.');
  try {
    await signOff(device);
  } catch (error) {
    const { records, activity, facts } = device.store.get();
    // A server that takes no activity must not keep a device from leaving.
    const calls = facts.get('activity_problem')?.is_declined ? 0 : activity.waitingCount();
    const pending = describeUnsent(records.pendingCount(), calls);
    if (pending && !force) {
      throw new UserError(
        `${messageOf(error)}\nDid not leave, with ${pending} unsent. Try again later, or use --force.`,
      );
    }
    remark(`${messageOf(error)}\nThe fleet was not told, and will show this device as silent.`);
  }
  const calls = device.store.complete().activity.waitingCount();
  const unsent = describeUnsent(forgetFleet(device), calls);
  await updateSandboxes();
  print(
    'Left the fleet. Its policy no longer applies.',
    unsent !== '' &&
      `Unsent, and kept in the local log: ${unsent}. They go up if this machine joins the same fleet again.`,
  );
}

export function define(command: Command): void {
  command
    .description('send what is waiting, then leave the fleet and drop its policy')
    .option('--force', 'leave even if records cannot be sent')
    .action(leave);
}
