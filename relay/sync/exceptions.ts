import { timestamp } from '../../schema/common.ts';
import { ExceptionNotice, type ExceptionRequest, GRANTED_IN_PART, type Target } from '../../schema/exception.ts';
import { RECORD_FORMAT } from '../../schema/record.ts';
import { UserError } from '../base/errors.ts';
import { type Enrolment, readEnrolment } from '../policy/enrolment.ts';
import { type HeldException, readExceptions, writeExceptions } from '../policy/exemption-files.ts';
import type { Device } from '../store/device.ts';
import { logOutsideHooks } from '../store/store-handle.ts';
import { ApiFailure, callApi } from './api-client.ts';
import type { Receiver } from './receivers.ts';

/** A grant's time never starts anew, and never later than it came. A narrow request stays narrow. Both hold whatever the server says of it. */
function hold(
  notice: ExceptionNotice,
  before: HeldException | undefined,
  now: number,
  serverNow: number,
): HeldException {
  const only = before?.only ?? notice.only;
  const state = only && notice.state === GRANTED_IN_PART ? 'granted' : notice.state;
  if (state !== 'granted' || !notice.decided_at) return { ...notice, only, from: null };
  const age = Math.max(0, serverNow - Date.parse(notice.decided_at));
  return { ...notice, state, only, from: before?.from ?? timestamp(Math.max(0, now - age)) };
}

/** The server's list replaces the one held, so a grant that it revoked ends here too. */
export const receiveExceptions: Receiver = ({ exceptions = [], server_time }, device, enrolment) => {
  const { home, store } = device;
  if (readEnrolment(home)?.device !== enrolment.device) return;
  const before = new Map(readExceptions(home).map((held) => [held.id, held]));
  const now = device.now();
  const serverNow = server_time ? Date.parse(server_time) : now;
  const held = exceptions.map((notice) => hold(notice, before.get(notice.id), now, serverNow));
  writeExceptions(home, held, now);
  for (const { id, rule, from, expires_at } of held) {
    if (!from || before.get(id)?.from) continue;
    logOutsideHooks(home, store, { id, format: RECORD_FORMAT, ts: from, kind: 'exception', rule, expires_at }, true);
  }
};

function explainOldServer(error: unknown): never {
  if (!(error instanceof ApiFailure) || error.code !== 'not_found') throw error;
  throw new UserError(
    "Nothing was asked for: the fleet's server is too old to limit an exception to one host, path or command. Have it upgraded, or add --whole-rule.",
  );
}

/** `created` is false when the same request still waits. */
export async function requestException(
  { home }: Device,
  enrolment: Enrolment,
  request: ExceptionRequest & { only?: Target[] | undefined },
): Promise<{ notice: ExceptionNotice; created: boolean }> {
  const send = (path: string) => callApi(enrolment, 'POST', path, { body: request });
  const answer = await (request.only
    ? send('/device/exceptions/narrow').catch(explainOldServer)
    : send('/device/exceptions'));
  const notice = { ...answer.parse(ExceptionNotice), only: request.only };
  const held = readExceptions(home);
  if (held.every(({ id }) => id !== notice.id)) writeExceptions(home, [...held, { ...notice, from: null }]);
  return { notice, created: answer.status === 201 };
}
