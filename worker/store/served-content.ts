import { withNewerRules } from '../../schema/newer-rules.ts';
import type { Release } from '../../schema/release.ts';
import type { Envelope } from '../../schema/signing.ts';
import { oncePer } from '../once-per.ts';
import type { Database } from './database.ts';
import type { CallingDevice } from './devices.ts';
import { envelopeToServe } from './releases.ts';

const parsedOnce = oncePer(({ payload }: Envelope): Release => withNewerRules(JSON.parse(payload)));

/** The content of the release that devices are being given. It was verified when it was stored. */
export async function contentToServe(db: Database, device: CallingDevice): Promise<Release | undefined> {
  const envelope = await envelopeToServe(db, device.currentSerial, device.currentSignature);
  return envelope && parsedOnce(envelope);
}
