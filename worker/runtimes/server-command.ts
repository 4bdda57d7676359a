// The `holdgate-server` command, apart from how each runtime listens.
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import process from 'node:process';
import { Command, InvalidArgumentError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { MINUTE_MS } from '../../schema/time.ts';
import { app } from '../app.ts';
import { resumeArchive } from '../archive/state.ts';
import { runJobs } from '../jobs/index.ts';
import type { Services } from '../services.ts';
import { readSettings } from '../services.ts';
import { diskOf } from './disk.ts';
import { drainable, type Handler } from './drainable.ts';
import { folderBucket } from './folder.ts';
import { bytesInUse, openSqlite, toDatabase } from './sqlite.ts';

const PAUSE_MS = MINUTE_MS;

/** What a cron trigger does on Cloudflare. The first run starts at once; `stop` waits for one that is under way. */
function scheduleJobs(services: Services): { stop: () => Promise<unknown> } {
  let running: Promise<unknown> | undefined;
  function tick(): void {
    running ??= runJobs(services).finally(() => {
      running = undefined;
    });
  }
  const timer = setInterval(tick, PAUSE_MS);
  tick();
  return {
    async stop() {
      clearInterval(timer);
      return running;
    },
  };
}

/** The files of worker/store/migrations, which the build writes into the bundle. */
declare const MIGRATIONS_JSON: string;

const SHUTDOWN_GRACE_MS = 5000;
/** What the archive leaves free on its disk. */
const RESERVED_BYTES = 100e6;

interface Listener {
  port: number;
  /** Resolves when the last answers have been sent. */
  close: () => Promise<void>;
}

export type Listen = (fetch: Handler, address: { host: string; port: number }) => Promise<Listener>;

interface Options {
  host: string;
  port: number;
  db: string;
  archive?: string | false;
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('Expected a number from 0 to 65535.');
  return Number(text);
}

/** An empty host, as an unset shell variable gives, would listen on every interface. */
function parseNonEmpty(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError('Expected a value.');
  return text;
}

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

async function attempt<Result>(action: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`cannot ${action}: ${messageOf(error)}`);
  }
}

async function serve(listen: Listen, options: Options, mayMeasureDisk: boolean): Promise<void> {
  const { host, port, db: file, archive = `${file}.archive` } = options;
  const { adminToken } = readSettings(process.env);
  const sqlite = await attempt(`open the database ${file}`, () =>
    openSqlite(resolve(file), JSON.parse(MIGRATIONS_JSON)),
  );
  try {
    const services = {
      db: toDatabase(sqlite),
      variables: process.env,
      clock: Date.now,
      databaseBytes: async () => bytesInUse(sqlite),
      disk: diskOf(sqlite, resolve(file), mayMeasureDisk),
      bucket: archive === false ? undefined : folderBucket(resolve(archive), mayMeasureDisk ? RESERVED_BYTES : 0),
    };
    const { fetch, drain } = drainable((request, address) => app.fetch(request, { ...services, address }));
    const listener = await attempt(`listen on ${host} port ${port} (see --host and --port)`, () =>
      listen(fetch, { host, port }),
    );
    const stopped = new Promise((stop) => process.once('SIGINT', stop).once('SIGTERM', stop));
    if (!adminToken) console.error('holdgate-server: HOLDGATE_ADMIN_TOKEN is not set, so all but /healthz is refused');
    console.log(`Listening on http://${isIPv6(host) ? `[${host}]` : host}:${listener.port}`);

    await resumeArchive(services.db);
    const jobs = scheduleJobs(services);
    await stopped;
    const finished = Promise.all([drain().then(listener.close), jobs.stop()]);
    await Promise.race([finished, new Promise((giveUp) => setTimeout(giveUp, SHUTDOWN_GRACE_MS))]);
  } finally {
    sqlite.close();
  }
}

const VARIABLES_HELP = `
Environment:
  HOLDGATE_ADMIN_TOKEN          the admin's secret; without it all but /healthz is refused
  HOLDGATE_POLL_SECONDS         the fewest seconds that devices leave between polls
  HOLDGATE_DEVICE_REQUESTS      the most a minute from one device (default: 600)
  HOLDGATE_ANONYMOUS_REQUESTS   the most a minute from one address without a valid token (default: 3000)
  HOLDGATE_RETENTION_DAYS       how long records are kept (default: 90)
  HOLDGATE_ARCHIVE_DAYS         keeps the archive for longer than that
  HOLDGATE_MAX_DATABASE_MB      past this size, records go sooner (default: when the disk is nearly full)
  HOLDGATE_WEBHOOK_URL          gets halts, exception requests and other events; Slack-compatible
  HOLDGATE_RECORDS_WEBHOOK_URL  gets every record
  HOLDGATE_WEBHOOK_SECRET       signs both: whsec_ and then base64
  HOLDGATE_OTLP_URL             gets every record as OpenTelemetry logs
  HOLDGATE_OTLP_HEADERS         NAME=VALUE pairs for it, apart by commas
  HOLDGATE_OIDC_ISSUER          the OpenID provider through which people sign in
  HOLDGATE_OIDC_CLIENT_ID       this server's id there
  HOLDGATE_OIDC_CLIENT_SECRET   and its secret
  HOLDGATE_OIDC_ADMINS          who has that role: group:NAME, email:ADDRESS or domain:DOMAIN, apart by commas
  HOLDGATE_OIDC_APPROVERS       likewise
  HOLDGATE_OIDC_VIEWERS         likewise
  HOLDGATE_OIDC_GROUPS_CLAIM    the claim that holds groups (default: groups)
  HOLDGATE_OIDC_SCOPES          the scopes to ask for (default: chosen from the provider's)`;

export async function runServerCommand(listen: Listen, { mayMeasureDisk = true } = {}): Promise<never> {
  const options = new Command('holdgate-server')
    .description('Run the Holdgate fleet server on SQLite.')
    .version(manifest.version)
    .requiredOption('--port <number>', 'port to listen on; 0 picks a free one', parsePort)
    .requiredOption('--db <file>', 'SQLite database, created and migrated as needed', parseNonEmpty)
    .option('--host <address>', 'address to listen on', parseNonEmpty, '127.0.0.1')
    .option('--archive <folder>', "where the archive goes (default: the database's name with .archive)", parseNonEmpty)
    .option('--no-archive', 'keep no archive')
    .addHelpText('after', VARIABLES_HELP)
    .parse()
    .opts<Options>();
  try {
    await serve(listen, options, mayMeasureDisk);
  } catch (error) {
    console.error(`holdgate-server: ${messageOf(error)}`);
    process.exit(1);
  }
  process.exit(0);
}
