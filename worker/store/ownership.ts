import type { Person } from '../../schema/access.ts';
import type { Owned } from '../../schema/owner.ts';
import { type DeviceRow, devices } from './tables.ts';

/** What `devices.owner_id` holds for this person. */
export const ownerIdOf = ({ issuer, subject }: Person): string => JSON.stringify([issuer, subject]);

export const OWNER_COLUMNS = { user: devices.user, owner: devices.owner, ownerId: devices.ownerId };

export const ownershipOf = ({
  owner,
  user,
  ownerId,
}: Pick<DeviceRow, 'owner' | 'user' | 'ownerId'>): Owned & { owner: string } => ({
  owner: owner ?? user,
  owner_verified: ownerId !== null,
});
