import * as v from 'valibot';
import type { InviteSummary } from '../../../schema/access.ts';
import { Invite } from '../../../schema/api.ts';
import { encodeInviteCode, pinsOf } from '../../../schema/invite-code.ts';
import { describeTeams, splitTeams, teamNames } from '../../../schema/team.ts';
import { requireFleet } from '../../routes/fleet.ts';
import { findInvite, listInvites } from '../../store/invites.ts';
import { listTeams } from '../../store/lookups.ts';
import { teamsIn } from '../../store/team-sets.ts';
import { type Form, numberIn } from '../form.ts';
import { PAGE_SIZE, page, type View } from '../page.ts';
import { Card, Command } from '../parts/blocks.tsx';
import { CredentialState, IdCursorQuery } from '../parts/credentials.tsx';
import type { Choices } from '../parts/filters.tsx';
import { Confirm, Field, lifetimes, Post, Select, TeamField } from '../parts/forms.tsx';
import { type Column, PagedTable } from '../parts/table.tsx';
import { None, Time, Written } from '../parts/text.tsx';
import { browserOrigin } from '../security.ts';
import { useVisit, type Visit } from '../visit.ts';
import { number } from '../words.ts';

const PATH = '/devices/invites';
const NO_INVITES = { title: 'No invites yet', text: 'Create one above, or run:', run: 'holdgate fleet invite' };

async function showCode(answer: unknown, { db, http }: Visit): Promise<View> {
  const { token, expires_at, sign_in, ends_with_sign_in } = v.parse(Invite, answer);
  const pinned = await pinsOf(await requireFleet(db));
  const code = encodeInviteCode({ url: browserOrigin(http), token, ...pinned, sign_in });
  return {
    title: 'The invite is ready',
    parent: { label: 'Invites', href: PATH },
    lead: (
      <>
        It is shown only now, and expires <Time at={expires_at} />.
      </>
    ),
    body: (
      <Card title="Run this on each machine">
        <div class="padded">
          <Command text={`holdgate join ${code} --install`} />
          <p class="muted">
            This code pins the signing key that the server reports. One from <code>holdgate fleet invite</code> pins the
            key on your own machine, and so does not rest on trust in the server.
          </p>
          {ends_with_sign_in && (
            <p class="notice warn">
              It ends when your sign-in does, since anyone who holds it can join. For one that lasts, make an invite
              with which owners must sign in, or have another admin choose Keep on the Invites page before you sign out.
            </p>
          )}
        </div>
      </Card>
    ),
  };
}

export const createInvite: Form = {
  path: '/devices/invites/new',
  calls: 'POST /invites',
  page: PATH,
  body: ({ team, uses, lifetime, owners }) => ({
    teams: splitTeams(team),
    sign_in: owners === 'verified' || undefined,
    uses: numberIn(uses),
    expires_in_seconds: numberIn(lifetime),
  }),
  shows: showCode,
};

export const revokeInvite: Form = {
  path: '/devices/invites/:id/revoke',
  calls: 'DELETE /invites/:id',
  page: PATH,
  async done(_, { db, params }) {
    const teams = teamsIn((await findInvite(db, params.id ?? ''))?.team ?? null);
    return `Revoked the invite ${teams.length > 0 ? `to the ${describeTeams(teams)}` : 'with no team'}. Devices that joined with it stay.`;
  },
};

export const keepInvite: Form = {
  path: '/devices/invites/:id/keep',
  calls: 'POST /invites/:id/keep',
  page: PATH,
  done: async () => 'Kept the invite. It no longer ends with a sign-in.',
};

const Actions = ({ invite: { id, ends_with_sign_in_of: maker } }: { invite: InviteSummary }) => (
  <div class="buttons">
    {maker && maker !== useVisit().caller.person?.email && (
      <Confirm form={keepInvite} params={{ id }} label="Keep" question="Keep this invite?">
        <p>
          Whoever holds it can join without signing in, even after <Written text={maker} /> has left.
        </p>
      </Confirm>
    )}
    <Confirm form={revokeInvite} params={{ id }} tone="danger" label="Revoke" question="Revoke this invite?">
      <p>No more devices can join with it. Those that did stay.</p>
    </Confirm>
  </div>
);

const OWNERS: Choices = [
  ['verified', 'Must sign in'],
  ['declared', 'Self-declared'],
];

const COLUMNS: Column<InviteSummary>[] = [
  {
    label: 'Team',
    kind: 'main',
    cell: (invite) => (
      <>
        {teamNames(invite) ?? <None>No team</None>}
        {invite.ends_with_sign_in_of && (
          <small>
            by <Written text={invite.ends_with_sign_in_of} />, ends with their sign-in
          </small>
        )}
      </>
    ),
  },
  { label: 'Owners', cell: ({ sign_in }) => (sign_in ? 'Must sign in' : 'Self-declared') },
  { label: 'State', cell: ({ state }) => <CredentialState state={state} /> },
  { label: 'Used', kind: 'number', cell: ({ used, uses }) => `${number(used)} of ${number(uses)}` },
  { label: 'Created', kind: 'named', cell: ({ created_at }) => <Time at={created_at} /> },
  { label: 'Expires', kind: 'named', cell: ({ expires_at }) => <Time at={expires_at} /> },
  { label: 'Actions', kind: 'actions', cell: (invite) => invite.state === 'active' && <Actions invite={invite} /> },
];

export const invites = page(
  { path: PATH, access: 'admin', query: IdCursorQuery },
  async ({ db, now, query, settings }) => {
    const [listed, teams] = await Promise.all([listInvites(db, { ...query, limit: PAGE_SIZE }, now), listTeams(db)]);
    return {
      title: 'Invites',
      parent: { label: 'Devices', href: '/devices' },
      lead: 'A code with which machines join, and the team that they join.',
      body: (
        <>
          <Card title="New invite">
            <Post form={createInvite} class="fields">
              <TeamField teams={teams} />
              {settings.sso && <Select label="Owners" name="owners" of={OWNERS} value="verified" />}
              <Field label="Devices" name="uses" type="number" min={1} value="100" required />
              <Select label="Expires" name="lifetime" of={lifetimes(1, 7, 30, 90)} value="604800" />
              <button type="submit" class="primary">
                Create invite
              </button>
            </Post>
          </Card>
          <PagedTable page={listed} columns={COLUMNS} empty={NO_INVITES} />
        </>
      ),
    };
  },
);
