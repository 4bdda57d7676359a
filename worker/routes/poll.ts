import { LEVEL_HEADER, POLL_AFTER_HEADER } from '../../schema/api.ts';
import { sha256Hex, utf8 } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { Poll } from '../../schema/poll.ts';
import { variantOf } from '../store/cohorts.ts';
import { readPollParts } from '../store/poll.ts';
import { envelopeToServe } from '../store/releases.ts';
import { membershipIn } from '../store/team-sets.ts';
import { teamsAsServed } from '../store/teams.ts';
import { route } from './route.ts';

/** Cloudflare makes an ETag weak when it compresses the answer. */
const matchesEtag = (ifNoneMatch: string | undefined, etag: string): boolean =>
  (ifNoneMatch ?? '').split(',').some((tag) => tag.trim().replace(/^W\//, '') === etag);

export const pollRoutes = [
  route(
    {
      method: 'GET',
      path: '/device/release',
      summary: "Poll for the device's release, and all else that it should learn",
      access: 'device',
      response: Poll,
    },
    async ({ db, now, settings, caller: device, http }) => {
      const { currentSerial, currentSignature, stamps } = device;
      // A device of 0.1.0 knows of one team, and would take the mail of its others for a fault.
      const team = http.req.header(LEVEL_HEADER) ? device.team : membershipIn(device.team).team;
      if (settings.pollSeconds) http.header(POLL_AFTER_HEADER, String(settings.pollSeconds));
      if (currentSerial === 0 && stamps.every((stamp) => stamp === null)) return http.body(null, 204);

      const variant = variantOf(device, device.cohort);
      // A server that was restored from a backup can give a serial out again, and the signature tells the two apart.
      // A device that has been upgraded must be sent again what its old version passed over, such as the signers.
      const level = http.req.header(LEVEL_HEADER);
      const digest = await sha256Hex(utf8(JSON.stringify([currentSignature, team, stamps, level])));
      const etag = `"${currentSerial}/${variant}/${digest.slice(0, 24)}"`;
      http.header('etag', etag);
      if (matchesEtag(http.req.header('if-none-match'), etag)) return http.body(null, 304);
      const [release = null, parts] = await Promise.all([
        envelopeToServe(db, currentSerial, currentSignature),
        readPollParts(db, { ...device, team }, now),
      ]);
      return {
        ...parts,
        ...(parts.exceptions && { server_time: timestamp(now) }),
        release,
        ...teamsAsServed(team, release, variant),
        variant,
      };
    },
  ),
];
