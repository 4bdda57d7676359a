import type { Command } from 'commander';
import * as v from 'valibot';
import { initFleet } from '../../../admin/session.ts';
import { currentHome } from '../../../host/home.ts';
import { parsedBy } from '../../options.ts';
import { print, remark } from '../../output.ts';

const URL_HINT = 'Expected an address such as https://holdgate.example.workers.dev';

const ServerUrl = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^https?:\/\/[^@?#]+$/i, URL_HINT),
  v.url(URL_HINT),
  v.transform((url) => new URL(url).href.replace(/\/+$/, '')),
);

async function init(url: string): Promise<void> {
  const home = currentHome();
  const fleet = await initFleet(home, url);
  print(
    `Fleet ${fleet.id} is ready at ${url}.`,
    `Its signing key is ${home.signingKey}. Back it up: the server has only the public half.`,
    'Next: `holdgate policy publish FILE`, then `holdgate fleet invite`.',
  );
  if (/^http:\/\/(?!localhost\b|127\.|\[::1\])/.test(url))
    remark('Warning: over http, tokens and records travel unencrypted.');
}

export function define(command: Command): void {
  command
    .command('init')
    .description('make a signing key and register it, with the secret in HOLDGATE_ADMIN_TOKEN')
    .argument('<url>', "the fleet server's address", parsedBy(ServerUrl))
    .action(init);
}
