import type { Command } from 'commander';
import { listPastReleases, type PastRelease, readPastRelease } from '../../../admin/releases.ts';
import { reachFleet } from '../../../admin/session.ts';
import { currentHome } from '../../../host/home.ts';
import { type JsonFlag, jsonOption, wholeNumber } from '../../options.ts';
import { print, printJson } from '../../output.ts';
import { statedLines } from '../../provenance-lines.ts';

function proofOf({ signers, fleet_key }: PastRelease['signed_by']): string {
  if (signers.length > 0) return `Proved by signature: signed by ${signers.join(', ')}.`;
  return fleet_key
    ? "Proved by signature: signed with the fleet's key, which does not show who held it."
    : "Nothing is proved: its signature is not that of the fleet's present key.";
}

const linesOf = ({ serial, published_at, signed_by, provenance }: PastRelease): string[] => [
  `Release ${serial}, published ${published_at}`,
  ...[proofOf(signed_by), ...statedLines(provenance)].map((line) => `  ${line}`),
];

async function show(serial: number | undefined, { limit, json }: JsonFlag & { limit: number }): Promise<void> {
  const reached = await reachFleet(currentHome());
  const releases = serial ? [await readPastRelease(reached, serial)] : await listPastReleases(reached, limit);
  if (json) return printJson(releases);
  if (releases.length === 0) return print('There is no release. Run `holdgate policy publish FILE`.');
  print(releases.map((release) => linesOf(release).join('\n')).join('\n\n'));
}

export function define(command: Command): void {
  command
    .command('releases')
    .description('show who signed each release, and the message and commit that its publisher stated')
    .argument('[serial]', 'only this release', wholeNumber)
    .option('--limit <n>', 'how many of the newest', wholeNumber, 10)
    .addOption(jsonOption())
    .action(show);
}
