import { lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { type Command, Option } from 'commander';
import { encodeInviteCode } from '../../../schema/invite-code.ts';
import { messageOf } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { writeCommand } from '../../daemon/launcher.ts';
import { currentHome, type Home } from '../../host/home.ts';
import { currentInstallation, VERSION } from '../../host/installation.ts';
import { findOnPath } from '../../host/path-search.ts';
import { realPath } from '../../host/world.ts';
import { cliIn, folderOf } from '../../setup/package/contents.ts';
import { addVersion, dropOldVersions, handOver } from '../../setup/package/versions.ts';
import { browserOption } from '../browser.ts';
import { inviteFrom } from '../input.ts';
import { installManaged, isForAllUsers, type ManagedOptions, withManagedOptions } from '../managed.ts';
import { print, remark } from '../output.ts';
import { wiredAgentOption } from '../wiring-options.ts';

/** Links the command into the usual folder for a user's own, and edits no shell profile. */
function putOnPath(home: Home): void {
  const link = join(homedir(), '.local/bin/holdgate');
  try {
    mkdirSync(dirname(link), { recursive: true });
    if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(home.command, link);
  } catch (error) {
    remark(`The command was not linked: ${messageOf(error)}.`);
  }
  const [found] = findOnPath('holdgate', process.env.PATH);
  if (found && realPath(found) === realPath(home.command)) return;
  print(
    found ? `Another \`holdgate\` comes first on PATH, at ${found}.` : '`holdgate` is not on PATH yet.',
    `Add this to your shell's profile: export PATH=${shellQuote(dirname(home.command))}:"$PATH"`,
  );
}

async function setup(
  code: string | undefined,
  options: ManagedOptions & { owner?: string; browser: boolean },
): Promise<void> {
  if (isForAllUsers(options)) return installManaged({ ...options, invite: code ?? options.invite });
  const env = { HOLDGATE_INVITE: encodeInviteCode(inviteFrom(code)) };
  const home = currentHome();
  const installation = currentInstallation();
  const folder = addVersion(home, folderOf(installation), VERSION);
  writeCommand(home, { ...installation, cli: cliIn(folder) });
  print(`Installed Holdgate ${VERSION} in ${home.root}.`);

  const owner = options.owner === undefined ? [] : ['--owner', options.owner];
  const flags = ['--install', '--agent', options.agent, ...owner, ...(options.browser ? [] : ['--no-browser'])];
  const hasJoined = handOver(folder, ['join', ...flags], env);
  putOnPath(home);
  if (hasJoined) return dropOldVersions(home);
  remark(
    'Setting up did not finish, so this machine may not be protected. Mend what is said above, and run this again.',
  );
  process.exitCode = 1;
}

export function define(command: Command): void {
  command
    .description("copy this package into Holdgate's home, join a fleet and wire the hooks, as the installer does")
    .argument('[code]', 'from `holdgate fleet invite` (default: HOLDGATE_INVITE)')
    .option('--owner <who>', 'whose machine this is (default: the git email)')
    .addOption(browserOption())
    .addOption(wiredAgentOption())
    .addOption(new Option('--scope <scope>', 'for whom').choices(['user', 'managed']).default('user'));
  withManagedOptions(command).action(setup);
}
