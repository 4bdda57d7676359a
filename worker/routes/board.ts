import { pageOf } from '../../schema/api.ts';
import { FindingParams, FindingsQuery, FleetFinding, TakeDownRequest, TakenDown } from '../../schema/board.ts';
import { listFindings, requireFinding } from '../store/findings.ts';
import { takeDownFinding } from '../store/take-downs.ts';
import { route } from './route.ts';

export const boardRoutes = [
  route(
    {
      method: 'GET',
      path: '/findings',
      summary: 'List shared findings, strongest first',
      access: 'viewer',
      query: FindingsQuery,
      response: pageOf(FleetFinding),
    },
    ({ db, now, query }) => listFindings(db, query, now),
  ),

  route(
    {
      method: 'GET',
      path: '/findings/:id',
      summary: 'Read one shared finding',
      access: 'viewer',
      params: FindingParams,
      response: FleetFinding,
    },
    ({ db, now, params }) => requireFinding(db, params.id, now),
  ),

  route(
    {
      method: 'POST',
      path: '/findings/:id/take-down',
      summary: 'Remove a shared finding from every device, and keep its text from being shared again',
      access: 'admin',
      params: FindingParams,
      body: TakeDownRequest,
      response: TakenDown,
    },
    (call) => takeDownFinding(call, call.params.id, call.body.note),
  ),
];
