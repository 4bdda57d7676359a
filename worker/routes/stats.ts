import { Stats, StatsQuery } from '../../schema/api.ts';
import { readStats } from '../store/stats.ts';
import { route } from './route.ts';

export const statsRoutes = [
  route(
    {
      method: 'GET',
      path: '/stats',
      summary: 'Count calls, rejects and devices',
      access: 'viewer',
      query: StatsQuery,
      response: Stats,
    },
    ({ db, now, query }) => readStats(db, query, now),
  ),
];
