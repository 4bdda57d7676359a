import { Fleet } from '../../schema/api.ts';
import { followRotations, MAX_SERIAL_JUMP, RecoveryRequest, RotateRequest, rotationIn } from '../../schema/rotation.ts';
import { type Envelope, verify } from '../../schema/signing.ts';
import { ROOT } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import type { AuditContext } from '../store/audit.ts';
import type { Database } from '../store/database.ts';
import { type Handover, handOver, listFormerKeys } from '../store/keys.ts';
import { findRelease } from '../store/releases.ts';
import { listSignerChain } from '../store/signers.ts';
import { requireFleet } from './fleet.ts';
import { MAX_ENVELOPE_BYTES, requireGenuine } from './releases.ts';
import { route } from './route.ts';

const movedOn = (): ApiFailure =>
  new ApiFailure('serial_conflict', 'someone published or changed the key meanwhile; try again');

/** The fleet as a device sees it that knows of this key and of no signers. */
const underKey = ({ id, serial }: Fleet, public_key: string): Fleet => ({ id, serial, public_key });

async function linksFrom(db: Database, fleet: Fleet, offered: Envelope[]): Promise<Envelope[]> {
  const formerKeys = await listFormerKeys(db);
  return followRotations(offered, { publicKey: fleet.public_key, fleet: fleet.id, formerKeys });
}

/** With signers, they must have approved the new key. It then vouches for the first of them, as the old key did. */
async function requireApprovedKey(
  db: Database,
  from: Fleet,
  key: string,
  signature: string | undefined,
): Promise<void> {
  if (!from.signers) return;
  if (from.signers.fleet_key !== key) {
    throw new ApiFailure('bad_signature', "the fleet's signers have not approved that key");
  }
  const [first] = await listSignerChain(db);
  if (!first || !signature || !(await verify('signers', { ...first, signature }, key))) {
    throw new ApiFailure('bad_signature', "the new key has not signed the fleet's first signers");
  }
}

async function complete(by: AuditContext, handover: Handover): Promise<Fleet> {
  if (!(await handOver(by, handover))) throw movedOn();
  return requireFleet(by.db);
}

export const keyRoutes = [
  route(
    {
      method: 'POST',
      path: '/rotations',
      summary: 'Hand the fleet over to a new signing key',
      access: 'admin',
      body: RotateRequest,
      maxBodyBytes: 500_000,
      response: Fleet,
    },
    async (call) => {
      const { db, body, caller } = call;
      const from = await requireFleet(db);
      const links = await linksFrom(db, from, [...body.earlier, body.rotation]);
      const link = links.at(-1);
      if (link?.payload !== body.rotation.payload)
        throw new ApiFailure('bad_signature', "the rotation does not lead from the fleet's key to a new one");
      if ((body.release?.serial ?? 0) !== from.serial) throw movedOn();

      const { public_key } = rotationIn(link);
      await requireApprovedKey(db, from, public_key, body.signers_signature);
      const current = await findRelease(db, from.serial);
      const envelope = current && body.release && { ...current.release, signature: body.release.signature };
      return complete(call, {
        from,
        publicKey: public_key,
        rotations: links,
        signed: envelope ? { envelope, release: await requireGenuine(envelope, underKey(from, public_key)) } : null,
        signersSignature: body.signers_signature,
        audit: { action: 'key.rotate', detail: { public_key } },
        announcement: `${caller.name} rotated the fleet's signing key.`,
      });
    },
  ),

  route(
    {
      method: 'POST',
      path: '/recovery',
      summary: 'Publish at a higher serial, or under another key, after a restore or the loss or theft of a key',
      access: 'admin',
      body: RecoveryRequest,
      maxBodyBytes: MAX_ENVELOPE_BYTES + 500_000,
      response: Fleet,
    },
    async (call) => {
      const { db, body, caller } = call;
      const { public_key, replace_key = false, release: envelope } = body;
      if (replace_key && caller.id !== ROOT.id) {
        throw new ApiFailure('forbidden', "only the server's own HOLDGATE_ADMIN_TOKEN may replace the key");
      }
      const from = await requireFleet(db);
      if (from.signers && !replace_key) {
        throw new ApiFailure('bad_signature', 'this fleet has signers, so a recovery is a proposal that they approve');
      }
      const links = replace_key ? [] : await linksFrom(db, from, body.rotations);
      const reached = links.map(rotationIn).at(-1)?.public_key ?? from.public_key;
      if (!replace_key && reached !== public_key) {
        throw new ApiFailure('bad_signature', "the rotations do not lead from the server's key to this one");
      }

      const release = await requireGenuine(envelope, underKey(from, public_key));
      const { serial } = release;
      if (serial <= from.serial || serial > from.serial + MAX_SERIAL_JUMP) {
        const range = `${from.serial + 1} to ${from.serial + MAX_SERIAL_JUMP}`;
        throw new ApiFailure('serial_conflict', `the release must have a serial from ${range}, not ${serial}`);
      }
      if (release.candidate) throw new ApiFailure('bad_request', 'a recovery goes to every device, with no candidate');
      const change = replace_key ? 'a replacement key; every device must join again' : 'a new key';
      return complete(call, {
        from,
        publicKey: public_key,
        rotations: links,
        signed: { release, envelope },
        audit: {
          action: replace_key ? 'key.replace' : 'fleet.recover',
          target: serial,
          detail: { public_key, serial, provenance: release.provenance },
        },
        announcement: `${caller.name} recovered the fleet with release ${serial}${public_key === from.public_key ? '' : ` and ${change}`}.`,
      });
    },
  ),
];
