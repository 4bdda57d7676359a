import { deviceRoutes } from './devices.ts';
import { fleetRoutes } from './fleet.ts';
import { inviteRoutes } from './invites.ts';
import { recordRoutes } from './records.ts';
import { releaseRoutes } from './releases.ts';
import type { Route } from './route.ts';
import { statsRoutes } from './stats.ts';

/** Everything under /api/v1. */
export const ROUTES: Route[] = [
  ...fleetRoutes,
  ...inviteRoutes,
  ...releaseRoutes,
  ...recordRoutes,
  ...deviceRoutes,
  ...statsRoutes,
];
