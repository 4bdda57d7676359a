import * as v from 'valibot';
import { NewToken, type Token } from '../../../schema/access.ts';
import { findToken, listTokens } from '../../store/tokens.ts';
import { type Form, numberIn } from '../form.ts';
import { PAGE_SIZE, page, type View } from '../page.ts';
import { Card, Command } from '../parts/blocks.tsx';
import { CredentialState, IdCursorQuery } from '../parts/credentials.tsx';
import type { Choices } from '../parts/filters.tsx';
import { Confirm, Field, lifetimes, Post, Select } from '../parts/forms.tsx';
import { type Column, PagedTable } from '../parts/table.tsx';
import { Bold, None, Time, Written } from '../parts/text.tsx';
import { useVisit } from '../visit.ts';
import { capitalised } from '../words.ts';

const PATH = '/tokens';
const NO_TOKENS = {
  title: 'No tokens yet',
  text: 'Create one above, or run:',
  run: 'holdgate fleet token create NAME --role viewer',
};

const ROLE_CHOICES: Choices = [
  ['viewer', 'Viewer: reads'],
  ['approver', 'Approver: also decides exceptions'],
  ['admin', 'Admin: does everything'],
];

async function showToken(answer: unknown): Promise<View> {
  const { name, role, token, ends_with_sign_in } = v.parse(NewToken, answer);
  return {
    title: 'The token is ready',
    parent: { label: 'Tokens', href: PATH },
    lead: 'It is shown only now: the server keeps nothing but its hash.',
    body: (
      <Card title={`${name} (${role})`}>
        <div class="padded">
          <Command text={token} />
          <p class="muted">
            It signs in here, and works with the API as <code>Authorization: Bearer</code>.
          </p>
          {ends_with_sign_in && (
            <p class="notice warn">
              It ends when your sign-in does. For a program to go on using it, have another admin choose Keep on the
              Tokens page before you sign out.
            </p>
          )}
        </div>
      </Card>
    ),
  };
}

export const createToken: Form = {
  path: '/tokens/new',
  calls: 'POST /tokens',
  page: PATH,
  body: ({ name = '', role, lifetime }) => ({
    name,
    role,
    expires_in_seconds: lifetime === 'never' ? undefined : numberIn(lifetime),
  }),
  shows: showToken,
};

export const revokeToken: Form = {
  path: '/tokens/:id/revoke',
  calls: 'DELETE /tokens/:id',
  page: PATH,
  done: async (_, { db, params }) =>
    `Revoked the token ${(await findToken(db, params.id ?? ''))?.name}. Browsers that signed in with it are signed out.`,
};

export const keepToken: Form = {
  path: '/tokens/:id/keep',
  calls: 'POST /tokens/:id/keep',
  page: PATH,
  done: async (_, { db, params }) =>
    `Kept the token ${(await findToken(db, params.id ?? ''))?.name}. It no longer ends with a sign-in.`,
};

const Keep = ({ token: { id, name, role, created_by } }: { token: Token }) => (
  <Confirm form={keepToken} params={{ id }} label="Keep" question={<Written text={`Keep ${name}?`} />}>
    <p>
      Whoever holds it will have the role {role} even after <Written text={created_by} /> has left.
    </p>
  </Confirm>
);

const Revoke = ({ token: { id, name } }: { token: Token }) => (
  <Confirm
    form={revokeToken}
    params={{ id }}
    tone="danger"
    label="Revoke"
    question={<Written text={`Revoke ${name}?`} />}
  >
    <p>
      {id === useVisit().caller.id
        ? 'You signed in with this token, so you will be signed out.'
        : 'It stops working at once, here and in the API.'}
    </p>
  </Confirm>
);

function Actions({ token }: { token: Token }) {
  const mayKeep = token.ends_with_sign_in && token.created_by !== useVisit().caller.name;
  return (
    <div class="buttons">
      {mayKeep && <Keep token={token} />}
      <Revoke token={token} />
    </div>
  );
}

const timeOrNever = (at: string | null) => (at ? <Time at={at} /> : <None>Never</None>);

const COLUMNS: Column<Token>[] = [
  {
    label: 'Name',
    kind: 'main',
    cell: ({ name, created_by, ends_with_sign_in }) => (
      <>
        <Bold text={name} />
        <small>
          by <Written text={created_by} />
          {ends_with_sign_in && ', ends with their sign-in'}
        </small>
      </>
    ),
  },
  { label: 'Role', cell: ({ role }) => capitalised(role) },
  { label: 'State', cell: ({ state }) => <CredentialState state={state} /> },
  { label: 'Last used', kind: 'named', cell: ({ last_used_at }) => timeOrNever(last_used_at) },
  { label: 'Expires', kind: 'named', cell: ({ expires_at }) => timeOrNever(expires_at) },
  { label: 'Actions', kind: 'actions', cell: (token) => token.state === 'active' && <Actions token={token} /> },
];

export const tokens = page(
  { path: PATH, access: 'admin', query: IdCursorQuery },
  async ({ db, now, query, settings }) => {
    const listed = await listTokens(db, { ...query, limit: PAGE_SIZE }, now);
    return {
      title: 'Tokens',
      lead: `One for each ${settings.sso ? 'program' : 'person or program'}, so that the audit log has names.`,
      body: (
        <>
          <Card title="New token">
            <Post form={createToken} class="fields">
              <Field label="Name" name="name" maxlength={100} placeholder="Who or what" required />
              <Select label="Role" name="role" of={ROLE_CHOICES} value="viewer" />
              <Select
                label="Expires"
                name="lifetime"
                of={[...lifetimes(7, 30, 90, 365), ['never', 'Never']]}
                value="7776000"
              />
              <button type="submit" class="primary">
                Create token
              </button>
            </Post>
          </Card>
          <PagedTable page={listed} columns={COLUMNS} empty={NO_TOKENS} />
        </>
      ),
    };
  },
);
