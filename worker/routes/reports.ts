import { pageOf } from '../../schema/api.ts';
import { CloseReportRequest, Report, ReportsQuery } from '../../schema/report.ts';
import { closeReport, listReports } from '../store/reports.ts';
import { IdParams } from './input.ts';
import { route } from './route.ts';

export const reportRoutes = [
  route(
    {
      method: 'GET',
      path: '/reports',
      summary: 'List reports of wrong refusals, newest first',
      access: 'viewer',
      query: ReportsQuery,
      response: pageOf(Report),
    },
    ({ db, query }) => listReports(db, query),
  ),

  route(
    {
      method: 'POST',
      path: '/reports/:id/close',
      summary: 'Close a report, with a reply for its device',
      access: 'approver',
      params: IdParams,
      body: CloseReportRequest,
      response: Report,
    },
    (call) => closeReport(call, call.params.id, call.body.reply),
  ),
];
