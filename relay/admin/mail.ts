import { Device, type Fleet } from '../../schema/api.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { type AdminMail, type Audience, MailAccepted } from '../../schema/mail.ts';
import { sign } from '../../schema/signing.ts';
import { spellingAmong, teamsNamedBy, teamsOf } from '../../schema/team.ts';
import type { Home } from '../host/home.ts';
import { callApi, type Endpoint, listAll } from '../sync/api-client.ts';
import { currentRelease } from './publish.ts';
import { openFleet } from './session.ts';

/** A device of 0.1.0 refuses mail for its team in any other letter case than the one that it was told. */
async function asDevicesSpellIt(endpoint: Endpoint, fleet: Fleet, team: string): Promise<string> {
  const [member] = await listAll(endpoint, '/devices', Device, { team }, 1);
  const release = await currentRelease(endpoint, fleet);
  return spellingAmong(release ? teamsNamedBy(release.stable) : [], spellingAmong(member ? teamsOf(member) : [], team));
}

/** Signs a message with the fleet's key and leaves it with the Worker. */
export async function sendAdminMail(
  home: Home,
  { text, audience: given, lifeMs }: { text: string; audience: Audience; lifeMs: number },
  now: number,
): Promise<AdminMail> {
  const { endpoint, fleet, keys } = await openFleet(home);
  const audience =
    given.kind === 'team' ? { ...given, team: await asDevicesSpellIt(endpoint, fleet, given.team) } : given;
  const times = { sent_at: timestamp(now), expires_at: timestamp(now + lifeMs) };
  const mail: AdminMail = { format: 1, fleet: fleet.id, id: timePrefixedId(now), audience, ...times, text };
  (await callApi(endpoint, 'POST', '/mail', { body: await sign('mail', mail, keys) })).parse(MailAccepted);
  return mail;
}
