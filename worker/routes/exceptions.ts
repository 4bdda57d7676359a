import { pageOf } from '../../schema/api.ts';
import {
  DecisionRequest,
  Exception,
  ExceptionNotice,
  ExceptionRequest,
  ExceptionsQuery,
  GrantRequest,
  NarrowRequest,
} from '../../schema/exception.ts';
import {
  grantException,
  refuseException,
  requestException,
  requireException,
  revokeException,
} from '../store/exception-decisions.ts';
import { listExceptions } from '../store/exceptions.ts';
import { IdParams } from './input.ts';
import { route } from './route.ts';

const decision = { method: 'POST', access: 'approver', params: IdParams, response: Exception } as const;

const asking = { method: 'POST', access: 'device', response: ExceptionNotice } as const;

type Asked = Parameters<typeof requestException>;

async function ask(call: Asked[0] & { http: { status(code: 201): void } }, body: Asked[1]): Promise<ExceptionNotice> {
  const { notice, created } = await requestException(call, body);
  if (created) call.http.status(201);
  return notice;
}

export const exceptionRoutes = [
  route(
    { ...asking, path: '/device/exceptions', summary: 'Ask for an exception to a whole rule', body: ExceptionRequest },
    (call) => ask(call, call.body),
  ),

  route(
    {
      ...asking,
      path: '/device/exceptions/narrow',
      summary: 'Ask for an exception for some targets',
      body: NarrowRequest,
    },
    (call) => ask(call, call.body),
  ),

  route(
    {
      method: 'GET',
      path: '/exceptions',
      summary: 'List exceptions, newest first',
      access: 'viewer',
      query: ExceptionsQuery,
      response: pageOf(Exception),
    },
    ({ db, now, query }) => listExceptions(db, query, now),
  ),

  route(
    {
      method: 'GET',
      path: '/exceptions/:id',
      summary: 'Read one exception',
      access: 'viewer',
      params: IdParams,
      response: Exception,
    },
    ({ db, now, params }) => requireException(db, params.id, now),
  ),

  route({ ...decision, path: '/exceptions/:id/grant', summary: 'Grant a request', body: GrantRequest }, (call) =>
    grantException(call, call.params.id, call.body),
  ),

  route({ ...decision, path: '/exceptions/:id/refuse', summary: 'Refuse a request', body: DecisionRequest }, (call) =>
    refuseException(call, call.params.id, call.body),
  ),

  route({ ...decision, path: '/exceptions/:id/revoke', summary: 'End a grant early', body: DecisionRequest }, (call) =>
    revokeException(call, call.params.id, call.body),
  ),
];
