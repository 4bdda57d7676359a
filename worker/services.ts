import * as v from 'valibot';
import { fromBase64Url } from '../schema/bytes.ts';
import { describeIssues } from '../schema/common.ts';
import type { Bucket } from './archive/bucket.ts';
import { ApiFailure } from './errors.ts';
import { readSsoSettings, SsoVariables } from './sso/settings.ts';
import type { Database } from './store/database.ts';
import { variable } from './variables.ts';

export type Settings = ReturnType<typeof readSettings>;

/** The files that hold a SQLite database. */
export interface Disk {
  /** The size that the database would have when the disk is full, if the runtime may find that out. */
  capacityBytes: () => number | undefined;
  /** Rewrites the files so that they hold nothing that was deleted. False when that has to be tried again later. */
  scrub: () => boolean;
}

/** All that a runtime gives the app. */
export interface Services {
  db: Database;
  /** The process's environment, or the Worker's variables and secrets. */
  variables: object;
  clock: () => number;
  /** The space that the data takes, without pages that deletions have freed. */
  databaseBytes: () => Promise<number>;
  /** Absent on D1, whose files are Cloudflare's. */
  disk?: Disk | undefined;
  /** Holds the archive. Absent in a fleet that has none. */
  bucket?: Bucket | undefined;
  /** Where the request came from. Jobs have none. */
  address?: string | undefined;
  /** Lets work finish after the caller has hung up. Only Cloudflare would stop it. */
  keepRunning?: ((work: Promise<unknown>) => void) | undefined;
}

/** High enough for a device to upload a full outbox, which takes 400 batches. */
const DEFAULT_DEVICE_REQUESTS = 600;
/** An installation makes two requests, and a whole office may share one address. */
const DEFAULT_ANONYMOUS_REQUESTS = 3000;
const DEFAULT_RETENTION_DAYS = 90;

// Anyone can see these errors and the values are secrets, so each check has a message that does not repeat its input.

function wholeNumber(unit: string, most: number) {
  const hint = `Expected a whole number of ${unit} from 1 to ${most}`;
  return variable(v.pipe(v.string(), v.regex(/^[1-9]\d*$/, hint), v.transform(Number), v.maxValue(most, hint)));
}

const URL_HINT = 'Expected an address that starts with https:// or http://, with no user or password';
const Address = variable(v.pipe(v.string(), v.regex(/^https?:\/\/[^/@]+(\/|$)/i, URL_HINT), v.url(URL_HINT)));

const WebhookSecret = v.pipe(
  v.string(),
  v.regex(
    /^whsec_([A-Za-z\d+/]{4}){8,}([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/,
    'Expected whsec_ and then 24 or more bytes in base64, as from `openssl rand -base64 32`',
  ),
  v.transform((secret) => fromBase64Url(secret.slice('whsec_'.length))),
);

/** The format of OTEL_EXPORTER_OTLP_HEADERS: comma-separated pairs, whose values may be percent-encoded. */
const HeaderList = v.pipe(
  v.string(),
  v.transform((list) => list.split(',').filter((pair) => pair.trim())),
  v.mapItems((pair) => pair.replace(/%([2-7][\da-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))),
  v.everyItem((pair) => /^ *[\w-]+ *=[ -~]*$/.test(pair), 'Expected NAME=VALUE pairs, apart by commas'),
  v.mapItems((pair): [string, string] => {
    const [name = '', ...value] = pair.split('=');
    return [name.trim().toLowerCase(), value.join('=').trim()];
  }),
  v.transform((pairs) => Object.fromEntries(pairs)),
);

const Variables = v.object({
  HOLDGATE_ADMIN_TOKEN: variable(
    v.pipe(v.string(), v.regex(/^[ -~]+$/, 'Expected printable ASCII, which a header can carry')),
  ),
  HOLDGATE_POLL_SECONDS: wholeNumber('seconds', 86_400),
  HOLDGATE_DEVICE_REQUESTS: wholeNumber('requests', 1_000_000),
  HOLDGATE_ANONYMOUS_REQUESTS: wholeNumber('requests', 1_000_000),
  HOLDGATE_RETENTION_DAYS: wholeNumber('days', 36_500),
  HOLDGATE_ARCHIVE_DAYS: wholeNumber('days', 36_500),
  HOLDGATE_MAX_DATABASE_MB: wholeNumber('megabytes', 10_000_000),
  HOLDGATE_WEBHOOK_URL: Address,
  HOLDGATE_RECORDS_WEBHOOK_URL: Address,
  HOLDGATE_WEBHOOK_SECRET: variable(WebhookSecret),
  HOLDGATE_OTLP_URL: Address,
  HOLDGATE_OTLP_HEADERS: variable(HeaderList),
  ...SsoVariables.entries,
});

/** A collector's bare address gets OTLP's usual path. */
const logsUrl = (url: string): string => (new URL(url).pathname === '/' ? new URL('/v1/logs', url).href : url);

export function readSettings(variables: object) {
  const parsed = v.safeParse(Variables, variables);
  if (!parsed.success) throw new ApiFailure('not_configured', describeIssues(parsed.issues));
  const given = parsed.output;
  const retentionDays = given.HOLDGATE_RETENTION_DAYS ?? DEFAULT_RETENTION_DAYS;
  const archiveDays = given.HOLDGATE_ARCHIVE_DAYS ?? retentionDays;
  if (archiveDays < retentionDays) {
    throw new ApiFailure(
      'not_configured',
      'HOLDGATE_ARCHIVE_DAYS: Expected no fewer days than HOLDGATE_RETENTION_DAYS',
    );
  }
  return {
    adminToken: given.HOLDGATE_ADMIN_TOKEN,
    pollSeconds: given.HOLDGATE_POLL_SECONDS,
    // Requests allowed each minute from one device, and from one address without a valid token.
    deviceRequests: given.HOLDGATE_DEVICE_REQUESTS ?? DEFAULT_DEVICE_REQUESTS,
    anonymousRequests: given.HOLDGATE_ANONYMOUS_REQUESTS ?? DEFAULT_ANONYMOUS_REQUESTS,
    retentionDays,
    archiveDays,
    // When this is unset, the limit is derived from the available space.
    maxBytes: given.HOLDGATE_MAX_DATABASE_MB && given.HOLDGATE_MAX_DATABASE_MB * 1e6,
    webhookUrl: given.HOLDGATE_WEBHOOK_URL,
    recordsWebhookUrl: given.HOLDGATE_RECORDS_WEBHOOK_URL,
    webhookSecret: given.HOLDGATE_WEBHOOK_SECRET,
    otlpUrl: given.HOLDGATE_OTLP_URL && logsUrl(given.HOLDGATE_OTLP_URL),
    otlpHeaders: given.HOLDGATE_OTLP_HEADERS ?? {},
    sso: readSsoSettings(given),
  };
}
