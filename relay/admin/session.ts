// What an admin's machine keeps: which server is the fleet's, and the key that signs for it.
import * as v from 'valibot';
import { Fleet } from '../../schema/api.ts';
import { Id } from '../../schema/common.ts';
import { generateKeyPair, KeyPair } from '../../schema/signing.ts';
import { UserError } from '../errors.ts';
import { readJson, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { callApi, type Endpoint } from '../sync/api-client.ts';

const Admin = v.object({ format: v.literal(1), url: v.string(), fleet: Id, token: v.string() });
export type Admin = v.InferOutput<typeof Admin>;

const KeyFile = v.object({ format: v.literal(1), ...KeyPair.entries });

const readKey = (home: Home): KeyPair | undefined => readJson(home.signingKey, KeyFile, 'Restore it from your backup.');

function tokenFromEnv(): string | undefined {
  const token = process.env.HOLDGATE_ADMIN_TOKEN?.trim();
  if (token && /[^ -~]/.test(token))
    throw new UserError('HOLDGATE_ADMIN_TOKEN may hold only printable ASCII characters.');
  return token || undefined;
}

/** Registers this machine's key, making one if it has none. Safe to repeat. */
export async function initFleet(home: Home, url: string): Promise<Fleet> {
  const token = tokenFromEnv();
  if (!token) throw new UserError("Set HOLDGATE_ADMIN_TOKEN to the server's secret of the same name.");
  const keys = readKey(home) ?? (await generateKeyPair());
  // Saved before the server hears of it: a fleet bound to a lost key could never publish.
  writeJson(home.signingKey, { format: 1, ...keys });
  const fleet = (await callApi({ url, token }, 'POST', '/fleet', { body: { public_key: keys.public_key } })).parse(
    Fleet,
  );
  writeJson(home.admin, { format: 1, url, fleet: fleet.id, token } satisfies Admin);
  return fleet;
}

export function readAdmin(home: Home): Admin {
  const fix = 'Run `holdgate fleet init URL`.';
  const admin = readJson(home.admin, Admin, fix);
  if (!admin) throw new UserError(`This machine manages no fleet. ${fix}`);
  return { ...admin, token: tokenFromEnv() ?? admin.token };
}

/** The fleet as the server has it, once that is known to be the one that this machine's key signs for. */
export async function openFleet(home: Home): Promise<{ endpoint: Endpoint; fleet: Fleet; keys: KeyPair }> {
  const admin = readAdmin(home);
  const keys = readKey(home);
  if (!keys) throw new UserError(`${home.signingKey} is missing. Restore it from your backup.`);
  const fleet = (await callApi(admin, 'GET', '/fleet')).parse(Fleet);
  if (fleet.id !== admin.fleet || fleet.public_key !== keys.public_key) {
    throw new UserError(
      `${admin.url} holds another fleet or key than this machine registered. Find out why before you go on.`,
    );
  }
  return { endpoint: admin, fleet, keys };
}
