// Which role a person has. Nobody has one unless a setting names their group, their address or its domain.
import * as v from 'valibot';
import { type Person, ROLES, type Role } from '../../schema/access.ts';
import { ownerKey } from '../../schema/health.ts';
import { ApiFailure } from '../errors.ts';

/** Each member is `group:NAME`, `email:ADDRESS` or `domain:DOMAIN`, in the form that `memberKey` gives. */
export type RoleMembers = Record<Role, string[]>;

const MEMBER = /^(group *: *\S.*|email *: *[^\s@,*]+@[^\s@,*]+|domain *: *@?[^\s@,*]+)$/i;
const GUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A comma that is followed by `NAME=` is part of a directory's name for a group, as in `CN=sre,OU=groups`. */
const SEPARATOR = /[\r\n]|,(?! *\w+=)/;

/** Groups' names keep their letter case, since some providers let `admins` and `Admins` be two groups. */
export function memberKey(kind: string, name: string): string {
  if (kind === 'group') return `group:${GUID.test(name) ? name.toLowerCase() : name.normalize('NFC')}`;
  return `${kind}:${ownerKey(name).replace(/^@/, '')}`;
}

export const Members = v.pipe(
  v.string(),
  v.transform((list) => list.split(SEPARATOR).flatMap((entry) => entry.trim() || [])),
  v.everyItem((entry) => MEMBER.test(entry), 'Expected group:NAME, email:ADDRESS or domain:DOMAIN, apart by commas'),
  v.mapItems((entry) => {
    const [kind = '', ...name] = entry.split(':');
    return memberKey(kind.trim().toLowerCase(), name.join(':').trim());
  }),
);

const keysOf = ({ email, groups }: Person): string[] => [
  memberKey('email', email),
  memberKey('domain', email.slice(email.indexOf('@'))),
  ...groups.map((group) => memberKey('group', group)),
];

/** The highest role that names the person. */
export function roleOf(person: Person, members: RoleMembers): Role | undefined {
  const keys = new Set(keysOf(person));
  return ROLES.findLast((role) => members[role].some((member) => keys.has(member)));
}

export function whyNoRole({ email, groups }: Person, members: RoleMembers): string {
  const named = Object.values(members).flatMap((list) => list.map((member) => member.toLowerCase()));
  const nearMiss = groups.find((group) => named.includes(`group:${group.toLowerCase()}`));
  if (nearMiss) return `${email} has no role here: the server's settings spell the group ${nearMiss} in another case`;
  const reason = groups.length > 0 ? 'none of their groups has one' : 'the provider named no groups for them';
  return `${email} has no role here: ${reason}, and neither their address nor its domain has one`;
}

export function requireSomeRole(person: Person, members: RoleMembers): Role {
  const role = roleOf(person, members);
  if (role) return role;
  throw new ApiFailure('sign_in_refused', whyNoRole(person, members));
}
