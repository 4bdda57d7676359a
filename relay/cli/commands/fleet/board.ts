import { type Command, Option } from 'commander';
import { FINDING_ORDERS, FleetFinding, TakenDown } from '../../../../schema/board.ts';
import { Id, TeamName } from '../../../../schema/common.ts';
import { Reason } from '../../../../schema/exception.ts';
import { describeOwner } from '../../../../schema/owner.ts';
import { FindingId } from '../../../../schema/sharing.ts';
import { describeTeams, teamsOf } from '../../../../schema/team.ts';
import { asYaml } from '../../../admin/add-pack.ts';
import { UserError } from '../../../base/errors.ts';
import { shellQuote } from '../../../base/shell-quote.ts';
import { ago, oneLine, plural, truncate } from '../../../base/text.ts';
import { quotedLines } from '../../../ops/wording.ts';
import { ApiFailure } from '../../../sync/api-client.ts';
import { type JsonFlag, jsonOption, parsedBy, wholeNumber } from '../../options.ts';
import { print, printJson, printJsonLines, remark } from '../../output.ts';
import { promoteFinding } from '../../promote-finding.ts';
import { ask, get, list } from './request.ts';

const SHOWN_BY_DEFAULT = 20;
const LISTED_LENGTH = 300;

function describe(found: FleetFinding, text: string): string {
  const { id, strength, uses, last_used_at, confirmations, source, repo, written_at } = found;
  const use = uses > 0 ? `used ${plural(uses, 'time')}, last ${ago(last_used_at)}` : 'not used yet';
  const author = describeOwner({ owner: found.author, owner_verified: found.verified });
  return [
    `${id}  strength ${strength.toFixed(2)}, ${use}, confirmed by ${plural(confirmations, 'device')}`,
    oneLine(`${source} in ${repo}, ${describeTeams(teamsOf(found))}, ${ago(written_at)}, from ${author}`),
    quotedLines(text),
  ].join('\n');
}

interface ListOptions extends JsonFlag {
  used?: boolean;
  unused?: boolean;
  limit?: number;
}

async function listFindings(words: string[], { json, used, unused, limit, ...filters }: ListOptions): Promise<void> {
  const most = limit ?? (json ? Infinity : SHOWN_BY_DEFAULT);
  const query = { ...filters, q: words.join(' ') || undefined, used: (used ?? unused) ? String(!unused) : undefined };
  const found = await list('/findings', FleetFinding, query, most + 1).catch((error: unknown) => {
    if (!(error instanceof ApiFailure && error.code === 'not_found')) throw error;
    throw new UserError('The server is too old to share findings. Deploy this version of it first.');
  });
  const shown = found.slice(0, most);
  if (json) return printJsonLines(shown);
  const entries = shown.map((one) => describe(one, truncate(oneLine(one.text), LISTED_LENGTH)));
  print(entries.join('\n\n') || 'No shared finding matches. Devices share under `knowledge: { share: repo }`.');
  if (found.length > most) remark(`These are the first ${most}. --limit shows more.`);
}

const readFinding = async (id: string): Promise<FleetFinding> => (await get(`/findings/${id}`)).parse(FleetFinding);

async function show(id: string, { json }: JsonFlag): Promise<void> {
  const found = await readFinding(id);
  if (json) printJson(found);
  else print(describe(found, found.text));
}

async function takeDown(id: string, { note, json }: JsonFlag & { note?: string }): Promise<void> {
  const taken = (await ask('POST', `/findings/${id}/take-down`, { note })).parse(TakenDown);
  if (json) return printJson(taken);
  const others = taken.copies > 1 ? `, with ${plural(taken.copies - 1, 'other')} of the same text` : '';
  print(
    `Finding ${id} is taken down${others}. Each device drops it at its next look, the author's too.`,
    oneLine(`The same text cannot be shared in ${taken.repo} again.`),
  );
}

interface PromoteOptions extends JsonFlag {
  name?: string;
  keywords?: string;
  path?: string[];
  everywhere?: boolean;
}

async function promote(id: string, file: string, { json, path, ...options }: PromoteOptions): Promise<void> {
  const pack = promoteFinding(await readFinding(id), file, { ...options, paths: path });
  if (json) return printJson(pack);
  print(
    `Added to ${file}:\n\n${asYaml([pack])}`,
    'An agent wrote this text, and every device of the fleet can read a release. Read it through, and then sign it:',
    `  holdgate policy publish ${shellQuote(file)}`,
  );
}

export function define(command: Command): void {
  const board = command.command('board').description('list shared findings, take one down, or promote it into a pack');
  const about = (name: string, description: string): Command =>
    board.command(name).description(description).argument('<id>', 'the finding', parsedBy(FindingId));
  board
    .command('list', { isDefault: true })
    .description('list shared findings, strongest first')
    .argument('[words...]', 'words that the text, repository or author must have')
    .option('--repo <name>', 'only this repository, such as github.com/example/shop')
    .option('--team <name>', "only this team's", parsedBy(TeamName))
    .option('--device <id>', "only this device's", parsedBy(Id))
    .option('--used', 'only those that an agent was shown')
    .addOption(new Option('--unused', 'only those that none was').conflicts('used'))
    .addOption(new Option('--order <by>', 'what comes first').choices(FINDING_ORDERS).default('strength'))
    .option('--limit <n>', `only so many (default: ${SHOWN_BY_DEFAULT}, or all with --json)`, wholeNumber)
    .addOption(jsonOption('JSON Lines'))
    .action(listFindings);
  about('show', 'print a finding whole').addOption(jsonOption()).action(show);
  about('take-down', 'remove a finding from every device, and keep its text from being shared again')
    .option('--note <text>', 'why, for the audit log', parsedBy(Reason))
    .addOption(jsonOption())
    .action(takeDown);
  about('promote', 'add a finding to a policy file as a pack, which `policy publish` then signs')
    .argument('<file>', "the fleet's policy")
    .option('--keywords <words>', 'words or phrases of a prompt that bring it up, with commas between them')
    .option('--path <glob>', 'files whose editing brings it up; can be repeated', (glob, all: string[] = []) => [
      ...all,
      glob,
    ])
    .option('--name <name>', "the pack's name")
    .option('--everywhere', "in every repository, and not only the finding's")
    .addOption(jsonOption())
    .action(promote);
}
