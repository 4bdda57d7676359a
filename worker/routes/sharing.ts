import { FindingsReport, ServedFindings, Stamps, StampsRequest } from '../../schema/sharing.ts';
import { exchangeFindings, readStamps } from '../store/finding-exchange.ts';
import { route } from './route.ts';

/** Room for a full report whose every character JSON has to escape. */
const MAX_REPORT_BYTES = 400_000;

export const sharingRoutes = [
  route(
    {
      method: 'POST',
      path: '/device/findings/stamps',
      summary: "Learn in which repositories the device's shared findings have changed",
      access: 'device',
      body: StampsRequest,
      response: Stamps,
    },
    async ({ db, now, caller, body }) => ({ stamps: await readStamps(db, caller, body.repos, now) }),
  ),

  route(
    {
      method: 'POST',
      path: '/device/findings',
      summary: "Post, confirm and forget a repository's findings, and get those that the device may read",
      access: 'device',
      body: FindingsReport,
      maxBodyBytes: MAX_REPORT_BYTES,
      response: ServedFindings,
    },
    ({ db, now, caller, body }) => exchangeFindings(db, caller, body, now),
  ),
];
