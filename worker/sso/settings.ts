// The variables that turn single sign-on on. No message repeats a value, since anyone can see these errors.

import * as v from 'valibot';
import { ApiFailure } from '../errors.ts';
import { variable } from '../variables.ts';
import { GroupTeams } from './group-teams.ts';
import { Members, type RoleMembers } from './roles.ts';

export interface SsoSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** When this is unset, the scopes are chosen from those that the provider offers. */
  scopes: string | undefined;
  groupsClaim: string;
  members: RoleMembers;
  groupTeams: GroupTeams;
}

const ISSUER_HINT = "Expected the provider's issuer: an https:// address with no query and no /.well-known/ part";
const Issuer = v.pipe(
  v.string(),
  v.regex(/^(https:\/\/[^/@?#]+|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(\/[^?#]*)?$/i, ISSUER_HINT),
  v.url(ISSUER_HINT),
  v.excludes('/.well-known/', ISSUER_HINT),
);

const Scopes = v.pipe(
  v.string(),
  v.transform((scopes) => [...new Set(['openid', ...scopes.split(/[\s,]+/)])].join(' ').trim()),
);

export const SsoVariables = v.object({
  HOLDGATE_OIDC_ISSUER: variable(Issuer),
  HOLDGATE_OIDC_CLIENT_ID: variable(v.string()),
  HOLDGATE_OIDC_CLIENT_SECRET: variable(v.string()),
  HOLDGATE_OIDC_SCOPES: variable(Scopes),
  HOLDGATE_OIDC_GROUPS_CLAIM: variable(v.string()),
  HOLDGATE_OIDC_ADMINS: variable(Members),
  HOLDGATE_OIDC_APPROVERS: variable(Members),
  HOLDGATE_OIDC_VIEWERS: variable(Members),
  HOLDGATE_OIDC_TEAMS: variable(GroupTeams),
});
type SsoVariables = v.InferOutput<typeof SsoVariables>;

/** Undefined when it is off. The secret alone changes nothing, since on Cloudflare it is set in a step of its own. */
export function readSsoSettings(given: SsoVariables): SsoSettings | undefined {
  const set = (Object.keys(SsoVariables.entries) as (keyof SsoVariables)[]).find(
    (name) => name !== 'HOLDGATE_OIDC_CLIENT_SECRET' && given[name] !== undefined,
  );
  if (!set) return undefined;
  function required(name: `HOLDGATE_OIDC_${'ISSUER' | 'CLIENT_ID' | 'CLIENT_SECRET'}`): string {
    const value = given[name];
    if (value) return value;
    throw new ApiFailure('not_configured', `${name} is missing, and single sign-on needs it, since ${set} is set`);
  }
  return {
    issuer: required('HOLDGATE_OIDC_ISSUER'),
    clientId: required('HOLDGATE_OIDC_CLIENT_ID'),
    clientSecret: required('HOLDGATE_OIDC_CLIENT_SECRET'),
    scopes: given.HOLDGATE_OIDC_SCOPES,
    groupsClaim: given.HOLDGATE_OIDC_GROUPS_CLAIM ?? 'groups',
    groupTeams: given.HOLDGATE_OIDC_TEAMS ?? [],
    members: {
      admin: given.HOLDGATE_OIDC_ADMINS ?? [],
      approver: given.HOLDGATE_OIDC_APPROVERS ?? [],
      viewer: given.HOLDGATE_OIDC_VIEWERS ?? [],
    },
  };
}

export function requireSso({ sso }: { sso: SsoSettings | undefined }): SsoSettings {
  if (sso) return sso;
  throw new ApiFailure('no_sso', 'this server has no single sign-on, since HOLDGATE_OIDC_ISSUER is not set on it');
}
