// What invites and tokens have in common.
import { IdPageQuery } from '../../../schema/access.ts';
import { queryOf } from '../../../schema/api.ts';
import { capitalised } from '../words.ts';
import { Status } from './text.tsx';

export const IdCursorQuery = queryOf({ cursor: IdPageQuery.entries.cursor });

export const CredentialState = ({ state }: { state: string }) => (
  <Status tone={state === 'active' ? 'good' : 'plain'}>{capitalised(state.replace('_', ' '))}</Status>
);
