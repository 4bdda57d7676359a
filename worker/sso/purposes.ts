// What a command can ask a person to confirm in a browser.

import type { Person } from '../../schema/access.ts';
import type { Scope } from '../auth.ts';
import type { HandOffRow } from '../store/tables.ts';
import { requireNoOtherOwner } from '../store/verified-owners.ts';
import { requireSomeRole } from './roles.ts';
import { requireSso } from './settings.ts';

interface Purpose {
  title: string;
  /** The command that the person should have just run. */
  command: string;
  /** Says what confirming will do, or throws `sign_in_refused` if this person may not. */
  describe: (person: Person, handOff: HandOffRow, scope: Scope) => string | Promise<string>;
}

const PURPOSES = {
  login: {
    title: 'Log in from a terminal',
    command: 'holdgate fleet login',
    describe: (person, _, { settings }) =>
      `That machine will act as ${person.email}, with the role ${requireSomeRole(person, requireSso(settings).members)}.`,
  },
  join: {
    title: 'Join the fleet',
    command: 'holdgate join',
    describe: ({ email }) => `That machine will join the fleet, with ${email} as its verified owner.`,
  },
  verify: {
    title: "Verify a device's owner",
    command: 'holdgate join --sign-in',
    async describe(person, { about }, { db }) {
      await requireNoOtherOwner(db, about ?? '', person);
      return `That device will have ${person.email} as its verified owner.`;
    },
  },
} satisfies Record<string, Purpose>;
export type PurposeName = keyof typeof PURPOSES;

export const purposeOf = ({ purpose }: HandOffRow): Purpose => PURPOSES[purpose as PurposeName];
