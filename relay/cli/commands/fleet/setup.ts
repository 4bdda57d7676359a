import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { SIGN_IN_TOKEN_PREFIX } from '../../../../schema/sign-in.ts';
import { endSignIn, tokenByBrowser } from '../../../admin/browser-login.ts';
import { forgetLogin, initFleet, logIn, ServerUrl, tokenFromEnv } from '../../../admin/session.ts';
import { importKey, keyFromEnv } from '../../../admin/signing-key.ts';
import { currentHome } from '../../../host/home.ts';
import { browserOption, sendToBrowser } from '../../browser.ts';
import { readInput } from '../../input.ts';
import { parsedBy } from '../../options.ts';
import { print, remark } from '../../output.ts';

function warnIfPlain(url: string): void {
  if (/^http:\/\/(?!localhost\b|127\.|\[::1\])/.test(url))
    remark('Warning: over http, tokens and records travel unencrypted.');
}

async function init(url: string): Promise<void> {
  const home = currentHome();
  const fleet = await initFleet(home, url);
  print(
    `Fleet ${fleet.id} is ready at ${url}.`,
    `Its signing key is ${home.signingKey}. Back it up: the server has only the public half.`,
    'Next: `holdgate policy publish FILE`, then `holdgate fleet invite`.',
  );
  warnIfPlain(url);
}

async function login(url: string, { key: file, browser }: { key?: string; browser: boolean }): Promise<void> {
  const key = file === undefined ? keyFromEnv() : importKey(await readInput(file), file);
  const token = tokenFromEnv() ?? (await tokenByBrowser(url, (handOff) => sendToBrowser(url, handOff, browser)));
  const { fleet, operator, canSign, putAside } = await logIn(currentHome(), { url, token }, key);
  print(
    `Logged in to fleet ${fleet.id} at ${url} as ${operator.name}, with the role ${operator.role}.`,
    operator.sign_in && `The sign-in lasts until ${operator.sign_in.expires_at} at the latest.`,
    operator.role === 'admin' && !canSign && !fleet.signers && 'To publish or invite, log in again with --key FILE.',
    putAside && `The key that was here is now ${putAside}.`,
  );
  warnIfPlain(url);
}

async function logout(): Promise<void> {
  const home = currentHome();
  const saved = forgetLogin(home);
  if (!saved) print('This machine is not logged in.');
  else if (saved.token.startsWith(SIGN_IN_TOKEN_PREFIX)) {
    await endSignIn(saved);
    print(`Logged out of ${saved.url}. The sign-in has ended, and so have the tokens and invites that end with it.`);
  } else
    print(`Logged out of ${saved.url}. The token is gone from this machine, and still works for anyone who has it.`);
  for (const key of [home.signingKey, home.signerKey].filter(existsSync)) print(`The key ${key} stays.`);
  if (process.env.HOLDGATE_ADMIN_TOKEN?.trim()) remark('HOLDGATE_ADMIN_TOKEN is set, so commands still act with it.');
}

export function define(command: Command): void {
  command
    .command('init')
    .description('make a signing key and register it, with the secret in HOLDGATE_ADMIN_TOKEN')
    .argument('<url>', "the fleet server's address", parsedBy(ServerUrl))
    .action(init);
  command
    .command('login')
    .description('work on a fleet that exists: sign in with a browser, or give a token in HOLDGATE_ADMIN_TOKEN')
    .argument('<url>', "the fleet server's address", parsedBy(ServerUrl))
    .option('--key <file>', 'what `fleet export-key` printed, or - for stdin; needed to publish and to invite')
    .addOption(browserOption())
    .action(login);
  command.command('logout').description("end this machine's sign-in, and forget its token").action(logout);
}
