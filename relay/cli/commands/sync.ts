import type { Command } from 'commander';
import { attempt, UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { ensureEnrolment } from '../../sync/managed-join.ts';
import { syncNow } from '../../sync/sync-now.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { print, printJson } from '../output.ts';

async function sync({ json }: JsonFlag): Promise<void> {
  const device = currentDevice();
  const enrolment = await ensureEnrolment(device);
  if (!enrolment) throw new UserError('This machine is in no fleet. Run `holdgate join CODE`.');
  const { pulled, pushed, errors } = await syncNow(device, enrolment, attempt(currentWorld));
  if (json) {
    const pull = pulled ? { serial: pulled.serial, changed: pulled.changed } : null;
    printJson({ ok: errors.length === 0, pull, push: pushed ?? null, errors });
  } else {
    print(
      pulled &&
        (pulled.serial
          ? `Release ${pulled.serial} is ${pulled.changed ? 'now' : 'still'} in force.`
          : 'No release yet.'),
      pushed &&
        `Sent ${plural(pushed.sent, 'record')}${pushed.refused ? `; the server refused ${pushed.refused}` : ''}.`,
    );
  }
  if (errors.length > 0) throw new UserError(errors.join('\n'));
}

export function define(command: Command): void {
  command.description('pull the policy and push the whole outbox now').addOption(jsonOption()).action(sync);
}
