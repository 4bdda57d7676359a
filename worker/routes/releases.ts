import * as v from 'valibot';
import { type Fleet, Published, pageOf, ReleaseSummary, ReleasesQuery, StoredRelease } from '../../schema/api.ts';
import { MAX_RELEASE_BYTES, type OpenedRelease, openRelease, type Release } from '../../schema/release.ts';
import { PublishRequest, Readiness, ReadinessQuery } from '../../schema/rollout.ts';
import { trustIn } from '../../schema/signers.ts';
import type { Envelope } from '../../schema/signing.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import { publishRelease, readReadiness } from '../store/publishing.ts';
import { findRelease, listReleases } from '../store/releases.ts';
import { requireFleet } from './fleet.ts';
import { route } from './route.ts';

/** Quoting the payload inside its envelope can double it. */
export const MAX_ENVELOPE_BYTES = 2 * MAX_RELEASE_BYTES + 10_000;

export const SerialParams = v.object({
  serial: v.pipe(v.string(), v.regex(/^\d{1,15}$/, 'Expected a serial'), v.transform(Number)),
});

/** Turns the stack overflow of a too deeply nested policy into an API error, and rethrows anything else. */
export function refuseDeepNesting(error: unknown): never {
  throw error instanceof RangeError ? new ApiFailure('malformed', 'the policy nests too deeply') : error;
}

export async function requireGenuine(envelope: Envelope, fleet: Fleet): Promise<Release> {
  // Any serial is accepted here, since sending a stored release again is not an error.
  return releaseIn(await openRelease(envelope, { ...trustIn(fleet), minSerial: 0 }).catch(refuseDeepNesting));
}

export function releaseIn({ release, refusal }: OpenedRelease): Release {
  if (release) return release;
  throw new ApiFailure(refusal.code === 'older_serial' ? 'serial_conflict' : refusal.code, refusal.message);
}

export const releaseRoutes = [
  route(
    {
      method: 'POST',
      path: '/releases',
      summary: 'Publish the next signed release',
      access: 'admin',
      body: PublishRequest,
      maxBodyBytes: MAX_ENVELOPE_BYTES,
      response: Published,
    },
    async (call) => {
      const { db, http } = call;
      const { rollout: plan, ...envelope } = call.body;
      const fleet = await requireFleet(db);
      const release = await requireGenuine(envelope, fleet);
      const { serial } = release;
      const isNext = serial === fleet.serial + 1;
      if (isNext && (await publishRelease(call, { release, envelope, from: fleet }, plan))) http.status(201);
      else if ((await findRelease(db, serial))?.release.payload !== envelope.payload) {
        const current = (await requireFleet(db)).serial;
        throw new ApiFailure('serial_conflict', `the next release must have serial ${current + 1}, not ${serial}`);
      }
      return { serial };
    },
  ),

  route(
    {
      method: 'GET',
      path: '/releases',
      summary: 'List releases, newest first',
      access: 'viewer',
      query: ReleasesQuery,
      response: pageOf(ReleaseSummary),
    },
    ({ db, query }) => listReleases(db, query),
  ),

  route(
    {
      method: 'GET',
      path: '/releases/:serial',
      summary: 'Read one release as it was signed',
      access: 'viewer',
      params: SerialParams,
      response: StoredRelease,
    },
    async ({ db, params: { serial } }) => (await findRelease(db, serial)) ?? noSuch(`release ${serial}`),
  ),

  route(
    {
      method: 'GET',
      path: '/readiness',
      summary: 'Count the devices that are too old for a feature level',
      access: 'viewer',
      query: ReadinessQuery,
      response: Readiness,
    },
    ({ db, query }) => readReadiness(db, query.level),
  ),
];
