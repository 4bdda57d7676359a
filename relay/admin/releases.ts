// The fleet's past releases, with their signatures checked on this machine.
import { ReleaseSummary, StoredRelease } from '../../schema/api.ts';
import type { Provenance } from '../../schema/provenance.ts';
import { readProposedRelease } from '../../schema/release.ts';
import { signersOfRelease } from '../../schema/signed-by.ts';
import { signersIn, trustIn } from '../../schema/signers.ts';
import { verify } from '../../schema/signing.ts';
import { UserError } from '../base/errors.ts';
import { callApi, listAll } from '../sync/api-client.ts';
import { knownChain } from './known-signers.ts';
import type { Reached } from './session.ts';

export interface PastRelease extends ReleaseSummary {
  /** Whose signatures hold. With neither, the release is from before a change of key, or it is forged. */
  signed_by: { signers: string[]; fleet_key: boolean };
  provenance: Provenance;
}

export async function readPastRelease({ home, endpoint, fleet }: Reached, serial: number): Promise<PastRelease> {
  const { release: envelope, ...summary } = (await callApi(endpoint, 'GET', `/releases/${serial}`)).parse(
    StoredRelease,
  );
  // It is only shown, together with what its signatures prove.
  const { release } = readProposedRelease(envelope.payload, { ...trustIn(fleet), minSerial: 0 });
  if (release && release.serial !== serial) throw new UserError(`${endpoint.url} gave another release than ${serial}.`);
  const sets = await Promise.all(knownChain(home, fleet).map(({ payload }) => signersIn(payload)));
  const signed = await signersOfRelease(
    envelope,
    sets.flatMap((set) => set ?? []),
  );
  return {
    ...summary,
    serial,
    signed_by: {
      signers: signed?.approvers.map(({ name }) => name) ?? [],
      fleet_key: await verify('release', envelope, fleet.public_key),
    },
    provenance: release?.provenance ?? {},
  };
}

/** Newest first. */
export async function listPastReleases(reached: Reached, most: number): Promise<PastRelease[]> {
  const releases: PastRelease[] = [];
  for (const { serial } of await listAll(reached.endpoint, '/releases', ReleaseSummary, {}, most)) {
    releases.push(await readPastRelease(reached, serial));
  }
  return releases;
}
