import type { SignInSummary } from '../../../schema/sign-in.ts';
import { listSignIns } from '../../sso/sign-ins.ts';
import { findPersonSignIn } from '../../store/person-sign-ins.ts';
import type { Form } from '../form.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { CredentialState, IdCursorQuery } from '../parts/credentials.tsx';
import { Confirm } from '../parts/forms.tsx';
import { type Column, PagedTable } from '../parts/table.tsx';
import { Bold, Meta, None, Time, Written } from '../parts/text.tsx';
import { useVisit } from '../visit.ts';
import { capitalised } from '../words.ts';

const PATH = '/sign-ins';

export const endSignIn: Form = {
  path: '/sign-ins/:id/end',
  calls: 'DELETE /sign-ins/:id',
  page: PATH,
  done: async (_, { db, params }) =>
    `Ended the sign-in of ${(await findPersonSignIn(db, params.id ?? ''))?.person.email}.`,
};

const End = ({ signIn: { id, email } }: { signIn: SignInSummary }) => (
  <Confirm
    form={endSignIn}
    params={{ id }}
    tone="danger"
    label="End"
    question={<Written text={`End this sign-in of ${email}?`} />}
  >
    <p>
      {id === useVisit().caller.sign_in?.id
        ? 'It is the one that you are using, so you will be signed out.'
        : 'It stops working at once, with the tokens and invites that end with it. They can sign in again unless you also remove them at the provider.'}
    </p>
  </Confirm>
);

const COLUMNS: Column<SignInSummary>[] = [
  {
    label: 'Person',
    kind: 'main',
    cell: ({ email, hostname, ended_because }) => (
      <>
        <Bold text={email} />
        <small>
          <Meta
            items={[
              <Written text={hostname === null ? 'In a browser' : `In a terminal on ${hostname}`} />,
              ended_because && <Written text={capitalised(ended_because)} />,
            ]}
          />
        </small>
      </>
    ),
  },
  { label: 'Role', cell: ({ role }) => (role ? capitalised(role) : <None>None</None>) },
  { label: 'State', cell: ({ state }) => <CredentialState state={state} /> },
  { label: 'Last checked', kind: 'named', cell: ({ checked_at }) => <Time at={checked_at} /> },
  {
    label: 'Expires',
    kind: 'named',
    cell: ({ state, expires_at }) => (state === 'ended' ? <None /> : <Time at={expires_at} />),
  },
  { label: 'Actions', kind: 'actions', cell: (signIn) => signIn.state === 'active' && <End signIn={signIn} /> },
];

export const signIns = page({ path: PATH, access: 'admin', query: IdCursorQuery }, async (visit) => {
  const empty = {
    title: visit.settings.sso ? 'Nobody has signed in lately' : 'Single sign-on is off',
    text: visit.settings.sso
      ? 'People sign in on this dashboard, or run:'
      : 'Once `HOLDGATE_OIDC_ISSUER` and its companions are set on the server, people sign in here, or run:',
    run: 'holdgate fleet login URL',
  };
  const listed = await listSignIns(visit, { ...visit.query, limit: PAGE_SIZE });
  return {
    title: 'Sign-ins',
    lead: 'People who signed in through the identity provider, which is asked again while they work.',
    body: <PagedTable page={listed} columns={COLUMNS} empty={empty} />,
  };
});
