import { type Command, Option } from 'commander';
import { UserError } from '../../base/errors.ts';
import { listReservations, release, reserve } from '../../ops/file-guard/actions.ts';
import { opAction } from '../op-action.ts';
import { milliseconds } from '../options.ts';

interface Options {
  purpose?: string;
  for?: number;
  list?: boolean;
  release?: boolean;
  force?: boolean;
}

export function define(command: Command): void {
  command
    .description('reserve files or folders, all or none; with no paths, list the reservations on this machine')
    .argument('[paths...]')
    .option('--purpose <text>', 'shown to whoever runs into it (default: the active task)')
    .option('--for <duration>', "how long, up to 24h (default: file_guard's ttl)", milliseconds)
    .addOption(new Option('--list', 'list the reservations').conflicts(['purpose', 'for', 'release']))
    .addOption(new Option('--release', 'free these paths, or with none, all of yours').conflicts(['purpose', 'for']))
    .option('--force', 'with --release, whoever holds them; not for agents');
  opAction<Options>(command, (context, paths, options) => {
    if (options.release) return release(context, paths, options.force);
    if (options.force) throw new UserError('--force goes with --release. Free the path first, then reserve it.');
    const lists = options.list || (paths.length === 0 && !options.purpose && !options.for);
    return lists ? listReservations(context) : reserve(context, paths, options.purpose, options.for);
  });
}
