// Mail from a team's lead: signed with the lead's own key, which counts only while the signed policy names it.
import * as v from 'valibot';
import { describeIssues, TeamName } from './common.ts';
import { expiresInTime, MAIL_ENTRIES } from './mail.ts';
import type { CompiledPolicy } from './policy.ts';
import { type Envelope, PublicKey, verify } from './signing.ts';
import { sectionsOfTeam } from './team.ts';

/** What is signed. It has a team in place of an audience, so it cannot be addressed to the fleet or to a device. */
export const LeadMail = v.pipe(v.object({ ...MAIL_ENTRIES, team: TeamName, lead_key: PublicKey }), expiresInTime());
export type LeadMail = v.InferOutput<typeof LeadMail>;

/** The name under which one of the policies has this key as a lead of the team. */
export const leadNamed = (
  policies: readonly CompiledPolicy[],
  { team, lead_key }: Pick<LeadMail, 'team' | 'lead_key'>,
): string | undefined =>
  policies
    .flatMap((policy) => sectionsOfTeam(policy, team))
    .flatMap(({ leads = {} }) => Object.entries(leads))
    .find(([, key]) => key === lead_key)?.[0];

interface Refusal {
  code: 'bad_signature' | 'malformed' | 'wrong_fleet' | 'beyond_policy';
  message: string;
}

export type OpenedLeadMail =
  { mail: LeadMail; lead: string; refusal?: undefined } | { mail?: undefined; lead?: undefined; refusal: Refusal };

const refuse = (code: Refusal['code'], message: string): OpenedLeadMail => ({ refusal: { code, message } });

/** For the Worker and the relay alike. The policies must come from a release that has been verified. */
export async function openLeadMail(
  envelope: Envelope,
  { fleet, policies }: { fleet: string; policies: readonly CompiledPolicy[] },
): Promise<OpenedLeadMail> {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), LeadMail), envelope.payload);
  if (!parsed.success) return refuse('malformed', `the message is malformed: ${describeIssues(parsed.issues)}`);
  const mail = parsed.output;
  const lead = leadNamed(policies, mail);
  if (lead === undefined) {
    return refuse('beyond_policy', `the policy does not name the sender's key as a lead of team ${mail.team}`);
  }
  if (!(await verify('lead_mail', envelope, mail.lead_key))) {
    return refuse('bad_signature', "the message's signature does not match the lead's key");
  }
  return mail.fleet === fleet ? { mail, lead } : refuse('wrong_fleet', 'the message belongs to another fleet');
}
