// An admin's machine follows the chain of signers as a device does, and never takes the server's word for them.
import * as v from 'valibot';
import type { Fleet } from '../../schema/api.ts';
import { SignerHistory } from '../../schema/proposal.ts';
import { findPinnedSigners, followSigners, type Signers, signersIn, trustIn } from '../../schema/signers.ts';
import type { Envelope } from '../../schema/signing.ts';
import { UserError } from '../base/errors.ts';
import { readJson, removeFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { callApi, type Endpoint } from '../sync/api-client.ts';
import { keyFromEnv, type SigningKey } from './signing-key.ts';

const KnownSigners = v.object({ format: v.literal(1), ...SignerHistory.entries });

const fileOf = (home: Home, fleet: Fleet): string => `${home.knownSigners}.${fleet.id}.json`;

/** Every set that this machine has verified, oldest first. */
export const knownChain = (home: Home, fleet: Fleet): Envelope[] =>
  readJson(fileOf(home, fleet), KnownSigners, 'Remove it, and compare `holdgate fleet signers` with a colleague.')
    ?.chain ?? [];

export const forgetSigners = (home: Home, fleet: Fleet): void => removeFile(fileOf(home, fleet));

const fetchChain = async (endpoint: Endpoint): Promise<Envelope[]> =>
  (await callApi(endpoint, 'GET', '/signers')).parse(SignerHistory).chain;

/** A machine with the fleet's key believes only a chain that starts there. One without believes the first that it sees. */
function startsAtOwnKey(fleet: Fleet, sets: Signers[], held: SigningKey | undefined): boolean {
  if (!held || held.public_key === fleet.public_key) return true;
  // The variable may hold a signer's key in place of the fleet's.
  return keyFromEnv() !== undefined && sets.some(({ signers }) => signers.some(({ key }) => key === held.public_key));
}

/** The fleet's current signers, or undefined for a fleet with one key. */
export async function verifySigners(
  home: Home,
  endpoint: Endpoint,
  fleet: Fleet,
  held: SigningKey | undefined,
): Promise<Signers | undefined> {
  const known = knownChain(home, fleet);
  if (!fleet.signers && known.length === 0) return undefined;
  const chain = fleet.signers ? await fetchChain(endpoint) : [];
  const before = (await Promise.all(known.map(({ payload }) => signersIn(payload)))).flatMap((set) => set ?? []);
  const pinned = before.at(-1);
  if (pinned && !(await findPinnedSigners(chain, pinned.sha256))) {
    throw new UserError(
      `${endpoint.url} lacks version ${pinned.version} of the fleet's signers, which this machine has seen. ` +
        'If it was restored from a backup, run `holdgate fleet recover FILE`. ' +
        `If an admin ran that with --new-key, remove ${fileOf(home, fleet)}. If neither, find out why before you go on.`,
    );
  }
  const added = chain.slice(known.length);
  const sets = [...before, ...(await followSigners(added, { ...trustIn(fleet), signers: pinned }))];
  const isWhole = sets.length === chain.length && sets.some(({ fleet_key }) => fleet_key === fleet.public_key);
  if (!isWhole || !(pinned || startsAtOwnKey(fleet, sets, held))) {
    throw new UserError(
      `The signers at ${endpoint.url} do not lead from a key that this machine trusts. If an admin rotated the fleet's key, ` +
        'get the new one and run `holdgate fleet login URL --key FILE`. If nobody did, find out why before you go on.',
    );
  }
  if (added.length > 0) writeJson(fileOf(home, fleet), { format: 1, chain: [...known, ...added] });
  return sets.at(-1);
}
