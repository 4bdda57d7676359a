import { type Command, InvalidArgumentError, Option } from 'commander';
import * as v from 'valibot';
import { Duration, durationMs, TeamName, timestamp } from '../../schema/common.ts';
import { splitTeams } from '../../schema/team.ts';
import { DEFAULT_AGENT } from '../agents/index.ts';

/** Lets commander parse an argument with a schema. */
export const parsedBy =
  <Schema extends v.GenericSchema<string, unknown>>(schema: Schema) =>
  (value: string): v.InferOutput<Schema> => {
    const parsed = v.safeParse(schema, value);
    if (!parsed.success) throw new InvalidArgumentError(`${parsed.issues[0].message}.`);
    return parsed.output;
  };

/** Takes teams with commas between them, and adds them to those of the same option given earlier. */
export function teamList(typed: string, earlier: string[] = []): string[] {
  const names = splitTeams(typed);
  return [...earlier, ...(names.length > 0 ? names : [typed]).map((name) => parsedBy(TeamName)(name))];
}

export const wholeNumber = parsedBy(
  v.pipe(v.string(), v.regex(/^[1-9]\d{0,8}$/, 'Expected a whole number of 1 or more'), v.transform(Number)),
);

export const milliseconds = parsedBy(v.pipe(Duration, v.transform(durationMs)));

export const agentOption = (names: Iterable<string>): Option =>
  new Option('--agent <name>', 'which agent').choices([...names]).default(DEFAULT_AGENT);

export const jsonOption = (format: string = 'JSON'): Option => new Option('--json', `print ${format}`);

export interface JsonFlag {
  json?: boolean;
}

export interface LogFlags extends JsonFlag {
  session?: string;
  since?: number;
  limit?: number;
}

const SHOWN_BY_DEFAULT = 50;

/** The options of the commands that list this machine's records. */
export const withLogOptions = (command: Command): Command =>
  command
    .option('--session <id>', 'only this session')
    .option('--since <duration>', 'only this far back, such as 4h or 7d', milliseconds)
    .option('--limit <n>', `only the newest (default: ${SHOWN_BY_DEFAULT}, or all with --json)`, wholeNumber)
    .addOption(jsonOption('JSON Lines'));

export const logFilterOf = ({ json, session, since, limit }: LogFlags) => ({
  session,
  since: since === undefined ? undefined : timestamp(Date.now() - since),
  limit: limit ?? (json ? Number.MAX_SAFE_INTEGER : SHOWN_BY_DEFAULT),
});
