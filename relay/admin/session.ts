// Which server is the fleet's, and with what token and key this machine acts on it.
import * as v from 'valibot';
import { Principal } from '../../schema/access.ts';
import { Fleet } from '../../schema/api.ts';
import { Count, Id } from '../../schema/common.ts';
import type { SignerSet } from '../../schema/signers.ts';
import { generateKeyPair } from '../../schema/signing.ts';
import { attempt, UserError } from '../base/errors.ts';
import { readJson, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { callApi, type Endpoint } from '../sync/api-client.ts';
import { verifySigners } from './known-signers.ts';
import {
  firstKey,
  keyFromEnv,
  readKey,
  readSignerKey,
  type SigningKey,
  saveKey,
  settleKey,
  succeeds,
} from './signing-key.ts';

const URL_HINT = 'Expected an address such as https://holdgate.example.workers.dev';

export const ServerUrl = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^https?:\/\/[^@?#]+$/i, URL_HINT),
  v.url(URL_HINT),
  v.transform((url) => new URL(url).href.replace(/\/+$/, '')),
);

const AdminFile = v.object({
  format: v.literal(1),
  url: v.string(),
  fleet: Id,
  /** Empty after `fleet logout`. */
  token: v.string(),
  /** The last serial that this machine published. A server that is below it has lost releases. */
  published: v.optional(Count),
});

export interface Admin extends Endpoint {
  /** Unknown when the environment names the server and holds no key. */
  fleet: string | undefined;
}

export function tokenFromEnv(): string | undefined {
  const token = process.env.HOLDGATE_ADMIN_TOKEN?.trim();
  if (token && /[^ -~]/.test(token))
    throw new UserError('HOLDGATE_ADMIN_TOKEN may hold only printable ASCII characters.');
  return token || undefined;
}

function endpointAt(url: string, wanted: string = "an API token, or the server's secret of the same name"): Endpoint {
  const token = tokenFromEnv();
  if (!token) throw new UserError(`Set HOLDGATE_ADMIN_TOKEN to ${wanted}.`);
  return { url, token };
}

/** A server can make anyone log in again, so that must not make this machine forget what it has published. */
function remember(home: Home, endpoint: Endpoint, fleet: Fleet): void {
  const before = attempt(() => readJson(home.admin, AdminFile, ''));
  const published = before?.fleet === fleet.id ? before.published : undefined;
  writeJson(home.admin, { format: 1, ...endpoint, fleet: fleet.id, published } satisfies v.InferOutput<
    typeof AdminFile
  >);
}

const fetchFleet = async (endpoint: Endpoint): Promise<Fleet> =>
  (await callApi(endpoint, 'GET', '/fleet')).parse(Fleet);

/** Registers this machine's key, making one if it has none. Safe to repeat. */
export async function initFleet(home: Home, url: string): Promise<Fleet> {
  const endpoint = endpointAt(url, "the server's secret of the same name");
  const key = readKey(home) ?? firstKey(await generateKeyPair());
  // Saved before the server hears of it: a fleet bound to a lost key could never publish.
  saveKey(home, { ...key, fleet: undefined });
  const fleet = (await callApi(endpoint, 'POST', '/fleet', { body: { public_key: key.public_key } })).parse(Fleet);
  remember(home, endpoint, fleet);
  return fleet;
}

/** Joins the admins of a fleet that exists. Nothing is saved unless the token works and the key is the fleet's. */
export async function logIn(home: Home, endpoint: Endpoint, key: SigningKey | undefined) {
  const { url } = endpoint;
  const operator = (await callApi(endpoint, 'GET', '/whoami')).parse(Principal);
  const fleet = await fetchFleet(endpoint);
  const fits = ({ public_key, fleet: id = fleet.id }: SigningKey): boolean =>
    id === fleet.id && public_key === fleet.public_key;
  if (key && !fits(key) && !succeeds(key, fleet.public_key)) {
    throw new UserError(
      `That is not the current key of the fleet at ${url}. Ask for a fresh \`holdgate fleet export-key\`.`,
    );
  }
  // This is where a key that was here before has been put.
  const putAside = key && saveKey(home, key);
  remember(home, endpoint, fleet);
  const held = readKey(home);
  return { fleet, operator, canSign: held !== undefined && fits(held), putAside };
}

/** Takes the saved token off the disk, and gives it. Keys stay, and so does what this machine knows of the fleet. */
export function forgetLogin(home: Home): Endpoint | undefined {
  const saved = readJson(home.admin, AdminFile, 'Remove it.');
  if (!saved?.token) return undefined;
  writeJson(home.admin, { ...saved, token: '' });
  return saved;
}

/** With HOLDGATE_URL, as in CI, everything comes from the environment: a saved token never goes to another server. */
export function readAdmin(home: Home): Admin {
  if (process.env.HOLDGATE_URL?.trim()) {
    const url = v.safeParse(ServerUrl, process.env.HOLDGATE_URL);
    if (!url.success) throw new UserError(`HOLDGATE_URL: ${URL_HINT}.`);
    return { ...endpointAt(url.output), fleet: keyFromEnv()?.fleet };
  }
  const fix = 'Run `holdgate fleet init URL` for a new fleet, or `holdgate fleet login URL` for one that exists.';
  const admin = readJson(home.admin, AdminFile, fix);
  if (!admin) throw new UserError(`This machine manages no fleet. ${fix}`);
  const token = tokenFromEnv() ?? admin.token;
  if (!token) throw new UserError(`This machine has logged out. Run \`holdgate fleet login ${admin.url}\`.`);
  return { ...admin, token };
}

function savedFor(home: Home, fleet: Fleet): v.InferOutput<typeof AdminFile> | undefined {
  const saved = process.env.HOLDGATE_URL?.trim() ? undefined : readJson(home.admin, AdminFile, '');
  return saved?.fleet === fleet.id ? saved : undefined;
}

/** 0 where nothing is saved, as in CI. */
export const lastPublished = (home: Home, fleet: Fleet): number => savedFor(home, fleet)?.published ?? 0;

export function notePublished(home: Home, fleet: Fleet): void {
  const saved = savedFor(home, fleet);
  if (saved) writeJson(home.admin, { ...saved, published: fleet.serial });
}

/** Building on a restored server's release would sign old rules again, or make one that devices refuse. */
export function refuseIfRestored(home: Home, endpoint: Endpoint, fleet: Fleet): void {
  const published = lastPublished(home, fleet);
  if (published <= fleet.serial) return;
  throw new UserError(
    `Nothing was published: this machine has published release ${published}, and ${endpoint.url} has only ${fleet.serial}. ` +
      'If it was restored from a backup, run `holdgate fleet recover FILE`. If not, find out why before you go on.',
  );
}

export interface Reached {
  home: Home;
  endpoint: Endpoint;
  fleet: Fleet;
  /** This machine's key, which need not be the fleet's. */
  keys: SigningKey | undefined;
}

/** The fleet as the server has it, with signers that nothing has verified. Only a recovery starts from this. */
export async function reachUnverified(home: Home): Promise<Reached> {
  const admin = readAdmin(home);
  const fleet = await fetchFleet(admin);
  const keys = keyFromEnv() ?? settleKey(home, fleet.public_key);
  if (fleet.id !== (admin.fleet ?? fleet.id)) {
    throw new UserError(
      `${admin.url} holds another fleet than this machine registered. Find out why before you go on.`,
    );
  }
  return { home, endpoint: admin, fleet, keys };
}

/** The fleet as the server has it, with the signers that this machine has verified. */
export async function reachFleet(home: Home): Promise<Reached> {
  const reached = await reachUnverified(home);
  const { endpoint, fleet, keys } = reached;
  const signers = await verifySigners(home, endpoint, fleet, keys);
  return signers ? { ...reached, fleet: { ...fleet, signers } } : reached;
}

export const fleetKeyOf = ({ fleet, keys }: Reached): SigningKey | undefined =>
  fleet.public_key === keys?.public_key && fleet.id === (keys.fleet ?? fleet.id) ? keys : undefined;

/** This machine's key among the fleet's signers, or among those that are proposed. */
export function signerKeyOf({ home, fleet }: Reached, proposed?: SignerSet): SigningKey | undefined {
  const listed = [...(fleet.signers?.signers ?? []), ...(proposed?.signers ?? [])].map(({ key }) => key);
  return [keyFromEnv(), readSignerKey(home)].find((key) => key && listed.includes(key.public_key));
}

export function requireKey(keys: SigningKey | undefined): SigningKey {
  if (keys) return keys;
  throw new UserError(
    "This needs the fleet's signing key. Run `holdgate fleet login URL --key FILE`, or set HOLDGATE_SIGNING_KEY.",
  );
}

export function requireFleetKey(reached: Reached): SigningKey {
  const { endpoint, fleet } = reached;
  const keys = requireKey(reached.keys);
  if (fleetKeyOf(reached)) return keys;
  throw new UserError(
    succeeds(keys, fleet.public_key)
      ? `${endpoint.url} holds a key that has been rotated away. If it was restored from a backup, run \`holdgate fleet recover FILE\`${fleet.signers ? ', and once that is approved, `holdgate fleet rotate-key`' : ''}.`
      : `${endpoint.url} holds another fleet or key than this machine has. If an admin rotated the key, get the new one from them and run \`holdgate fleet login URL --key FILE\`. If nobody did, find out why before you go on.`,
  );
}

/** For what one person may do alone: invites, mail and drafts. The fleet's key comes first, since every device knows it. */
export async function openFleet(home: Home): Promise<Reached & { keys: SigningKey }> {
  const reached = await reachFleet(home);
  const own = fleetKeyOf(reached) ?? (reached.fleet.signers && signerKeyOf(reached));
  return { ...reached, keys: own ?? requireFleetKey(reached) };
}
