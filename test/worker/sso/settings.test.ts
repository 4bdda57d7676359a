// Settings, roles, and the claims of providers that cannot be run here, as their documentation gives them.
import { expect, test } from 'vitest';
import { readSettings } from '../../../worker/services.ts';
import { personFrom } from '../../../worker/sso/claims.ts';
import { accessParameters } from '../../../worker/sso/dialects.ts';
import { requireSomeRole, roleOf } from '../../../worker/sso/roles.ts';

const GOOGLE = 'https://accounts.google.com';
const ENTRA = 'https://login.microsoftonline.com/aaaabbbb-0000-cccc-1111-dddd2222eeee/v2.0';
const OKTA = 'https://example.okta.com';
const GUID = '0760b6cf-170e-4a14-91b3-4b78e0739963';
const email = 'ada@example.com';

const CLIENT = { HOLDGATE_OIDC_ISSUER: OKTA, HOLDGATE_OIDC_CLIENT_ID: 'id', HOLDGATE_OIDC_CLIENT_SECRET: 'secret' };
const membersOf = (variables) => readSettings({ ...CLIENT, ...variables }).sso.members;

test.each([
  ['', [], undefined],
  ['group:sre', ['sre'], 'admin'],
  ['\ufeff Group: Site Reliability ,\r\n\r\ngroup:other\r\n', ['Site Reliability'], 'admin'],
  ['group:CN=sre,OU=groups, group:other', ['CN=sre,OU=groups'], 'admin'],
  [`group:${GUID.toUpperCase()}`, [GUID], 'admin'],
  ['email:Ada@Example.com', [], 'admin'],
  ['domain:EXAMPLE.com', [], 'admin'],
  ['domain:@example.com', [], 'admin'],
  ['domain:ample.com, domain:com, domain:sub.example.com', [], undefined],
  ['email:bo@example.com', ['bo@example.com', 'email:bo@example.com'], undefined],
  [`group:${email}, group:sre`, ['SRE', 'sre-interns'], undefined],
])('with the admins %j, the groups %j give the role %s', (list, groups, role) => {
  expect(roleOf({ email, groups }, membersOf({ HOLDGATE_OIDC_ADMINS: list }))).toBe(role);
});

test('the highest role wins, and a group in another letter case is named as the cause', () => {
  const members = membersOf({ HOLDGATE_OIDC_VIEWERS: 'group:staff', HOLDGATE_OIDC_APPROVERS: 'group:sre' });
  expect(roleOf({ email, groups: ['staff', 'sre'] }, members)).toBe('approver');
  expect(() => requireSomeRole({ email, groups: ['SRE'] }, members)).toThrow('group SRE in another case');
});

test.each([
  ['HOLDGATE_OIDC_ISSUER', 'http://example.okta.com'],
  ['HOLDGATE_OIDC_ISSUER', 'http://127.0.0.1.example.com'],
  ['HOLDGATE_OIDC_ISSUER', `${OKTA}/.well-known/openid-configuration`],
  ['HOLDGATE_OIDC_ISSUER', ''],
  ['HOLDGATE_OIDC_CLIENT_SECRET', ' '],
  ['HOLDGATE_OIDC_ADMINS', 'sre'],
  ['HOLDGATE_OIDC_VIEWERS', 'domain:*'],
  ['HOLDGATE_OIDC_VIEWERS', 'email:*@example.com'],
])('%s=%j is refused by name', (name, value) => {
  expect(() => readSettings({ ...CLIENT, [name]: value })).toThrow(name);
});

test.each([
  [OKTA, ['offline_access', 'groups'], { scope: 'openid email profile offline_access groups', prompt: 'consent' }],
  [ENTRA, ['offline_access'], { scope: 'openid email profile offline_access' }],
  [GOOGLE, [], { scope: 'openid email profile', access_type: 'offline', prompt: 'consent' }],
])('%s is asked for a refresh token in its own way', (issuer, scopes_supported, parameters) => {
  expect(accessParameters({ issuer, scopes_supported }, undefined)).toEqual(parameters);
});

test.each([
  [
    OKTA,
    [
      { email, email_verified: true, groups: ['new'] },
      { email, groups: ['old'] },
    ],
    ['new'],
  ],
  [OKTA, [{ email, email_verified: 'true' }, { groups: 'one' }], ['one']],
  [ENTRA, [{ email, xms_edov: true, groups: [GUID] }], [GUID]],
  [GOOGLE, [{ email, email_verified: true, hd: 'example.com' }], []],
])('%s vouches with %j', (issuer, sources, groups) => {
  expect(personFrom(issuer, 'sub', sources, 'groups')).toEqual({ issuer, subject: 'sub', email, groups });
});

test.each([
  [OKTA, [{ email, email_verified: 'false' }], 'not verified'],
  [OKTA, [{ email }, { email_verified: true }], 'not verified'],
  [OKTA, [{ email: '\u212aim@example.com', email_verified: true }], 'no email'],
  [OKTA, [{ email: 'eve@example.com@evil.example', email_verified: true }], 'no email'],
  [ENTRA, [{ email, preferred_username: email }], 'not verified'],
  [ENTRA, [{ email, xms_edov: false }], 'not verified'],
  [ENTRA, [{ email, xms_edov: true, _claim_names: { groups: 'src1' } }], 'too many'],
  [ENTRA, [{ email, xms_edov: true, hasgroups: true }], 'too many'],
  [GOOGLE, [{ email, email_verified: true }], 'not verified'],
])('%s does not vouch with %j', (issuer, sources, words) => {
  expect(() => personFrom(issuer, 'sub', sources, 'groups')).toThrow(words);
});

test('the secret can be set ahead of the rest', () => {
  expect(readSettings({ HOLDGATE_OIDC_CLIENT_SECRET: 'secret' }).sso).toBeUndefined();
});
