// A verified owner comes only from the identity provider, and so do the teams that follow their groups.
import { and, eq, gt, sql } from 'drizzle-orm';
import type { Person } from '../../schema/access.ts';
import { MAX_TEAMS, membershipOf } from '../../schema/team.ts';
import { DAY_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { teamsOfGroups } from '../sso/group-teams.ts';
import { auditEntry, SERVER_ACTOR } from './audit.ts';
import { type Database, PREVIOUS_CHANGED, type Statement } from './database.ts';
import { ownerIdOf } from './ownership.ts';
import { type DeviceRow, devices, exceptions } from './tables.ts';
import { membershipIn, storedTeams, teamsIn } from './team-sets.ts';

type Ownership = Pick<DeviceRow, 'owner' | 'ownerKey' | 'ownerId' | 'team' | 'groupTeam'>;

/** A device's columns once the provider has vouched for its owner. Teams from an invite or an admin stay, and come first. */
export function ownedBy(
  person: Person,
  { team, groupTeam }: Pick<DeviceRow, 'team' | 'groupTeam'>,
  { settings }: Pick<Scope, 'settings'>,
): Ownership {
  const given = teamsIn(team).filter((key) => !teamsIn(groupTeam).includes(key));
  const added = teamsOfGroups(person, settings.sso?.groupTeams ?? [])
    .filter((key) => !given.includes(key))
    .slice(0, MAX_TEAMS - given.length);
  return {
    owner: person.email,
    ownerKey: person.email,
    ownerId: ownerIdOf(person),
    team: storedTeams([...given, ...added]),
    groupTeam: storedTeams(added),
  };
}

/** If an admin has moved the device or another person has verified it since it was read, the first statement does nothing. */
function update({ db, now }: Scope, device: DeviceRow, next: Ownership): [Statement, ...Statement[]] {
  const { id, team, ownerId } = device;
  const isAsRead = sql`${devices.team} is ${team} and ${devices.ownerId} is ${ownerId}`;
  const old = membershipIn(team);
  const moved = { old_team: old.team, old_teams: old.teams, ...membershipOf(teamsIn(next.team)) };
  // The log names no owner, so that an erasure leaves nothing of them in it.
  const by = { db, now, caller: SERVER_ACTOR };
  return [
    db
      .update(devices)
      .set(next)
      .where(and(eq(devices.id, id), isAsRead)),
    ...(next.ownerId === ownerId ? [] : [auditEntry(by, { action: 'device.verify', target: id })]),
    ...(next.team === team ? [] : [auditEntry(by, { action: 'device.move', target: id, detail: moved })]),
  ];
}

/** Call this whenever the provider has described a person: their devices follow their address and their groups. */
export async function followPerson(scope: Scope, person: Person): Promise<void> {
  const theirs = await scope.db
    .select()
    .from(devices)
    .where(eq(devices.ownerId, ownerIdOf(person)));
  for (const device of theirs) {
    const next = ownedBy(person, device, scope);
    const differs = next.team !== device.team || next.groupTeam !== device.groupTeam || next.owner !== device.owner;
    if (differs) await scope.db.batch(update(scope, device, next));
  }
}

/** A verified owner never changes, or someone could lend a device to a colleague for as long as it takes to grant. */
export async function requireNoOtherOwner(db: Database, id: string, person: Person): Promise<void> {
  const device = await db.select().from(devices).where(eq(devices.id, id)).get();
  if (!device?.ownerId || device.ownerId === ownerIdOf(person) || device.ownerKey === person.email) return;
  throw new ApiFailure(
    'sign_in_refused',
    `this device's verified owner is not ${person.email}; to hand it over, run \`holdgate leave\` and join again`,
  );
}

/** Grants that were made to a self-declared owner end, since the true owner may have made them. */
export async function verifyOwner(scope: Scope, device: DeviceRow, person: Person): Promise<Ownership> {
  const { db, now } = scope;
  await requireNoOtherOwner(db, device.id, person);
  const next = ownedBy(person, device, scope);
  const note = "It was granted before the device's owner was verified. Ask again.";
  const endGrants = db
    .update(exceptions)
    .set({ state: 'revoked', expiresAt: now + DAY_MS, decidedAt: now, decidedBy: SERVER_ACTOR.name, note })
    .where(
      and(eq(exceptions.device, device.id), gt(exceptions.expiresAt, now), sql`+state = 'granted'`, PREVIOUS_CHANGED),
    );
  await db.batch([...update(scope, device, next), ...(device.ownerId === null ? [endGrants] : [])]);
  const isStored = and(eq(devices.id, device.id), sql`${devices.ownerId} is ${next.ownerId}`);
  if (await db.select({ id: devices.id }).from(devices).where(isStored).get()) return next;
  throw new ApiFailure('state_conflict', 'the device changed while you signed in; run the command again');
}
