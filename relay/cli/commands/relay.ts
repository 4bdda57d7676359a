import type { Command } from 'commander';
import { messageOf, UserError } from '../../base/errors.ts';
import { startRelay, stopRelay } from '../../daemon/control.ts';
import { endStart, exitRelay } from '../../hook/spawn.ts';
import { otherChosenCopy } from '../../host/chosen-copy.ts';
import { removeFile } from '../../host/files.ts';
import { currentHome } from '../../host/home.ts';
import { currentInstallation } from '../../host/installation.ts';
import { createLog } from '../../host/log.ts';
import { print } from '../output.ts';

async function serve(): Promise<void> {
  const home = currentHome();
  const chosen = otherChosenCopy(home, currentInstallation());
  if (chosen) {
    endStart(home);
    throw new UserError(
      `The hooks use the copy of Holdgate at ${chosen.cli}, so only that one can be the relay. ` +
        'Run this command with that copy, or `holdgate install` with this one.',
    );
  }
  const log = createLog(home.log);
  const fail = (error: unknown): never => {
    log(`The relay failed: ${messageOf(error)}`);
    try {
      // Hooks stop waiting for this relay. The file that marks its start stays, so they do not restart it at once.
      removeFile(home.awaited);
    } finally {
      exitRelay(1);
    }
  };
  process.on('uncaughtException', fail);
  const { serveRelay } = await import('../../daemon/relay.ts');
  await serveRelay(home, currentInstallation(), log).catch(fail);
  exitRelay(0);
}

/** The background commands import their code when they run, so that `start` and `stop` stay quick. */
export function define(command: Command): void {
  command.description('start or stop the resident relay, which hooks otherwise start when they need it');
  command
    .command('start')
    .description('start the relay, and return once it answers')
    .action(async () => {
      const { pid } = await startRelay(currentHome(), currentInstallation());
      print(`The relay is running (pid ${pid}).`);
    });
  command
    .command('stop')
    .description('stop the relay, and return once it is gone')
    .action(async () => {
      print((await stopRelay(currentHome())) ? 'The relay has stopped.' : 'The relay was not running.');
    });
  command.command('serve').description('run the relay in the foreground, for a service manager').action(serve);
  command
    .command('notify', { hidden: true })
    .action(async () => (await import('../../ops/notify/deliver.ts')).deliverWaiting(currentHome()));
  command
    .command('test <runner>', { hidden: true })
    .action(async (runner: string) => (await import('../test-runner.ts')).serveTestRun(runner));
}
