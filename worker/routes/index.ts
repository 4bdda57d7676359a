import { activityRoutes } from './activity.ts';
import { backtestRoutes } from './backtests.ts';
import { boardRoutes } from './board.ts';
import { deviceRoutes } from './devices.ts';
import { exceptionRoutes } from './exceptions.ts';
import { fleetRoutes } from './fleet.ts';
import { healthRoutes } from './health.ts';
import { inventoryRoutes } from './inventory.ts';
import { inviteRoutes } from './invites.ts';
import { joiningRoutes } from './joining.ts';
import { keyRoutes } from './keys.ts';
import { mailRoutes } from './mail.ts';
import { packageRoutes } from './packages.ts';
import { pollRoutes } from './poll.ts';
import { proposalRoutes } from './proposals.ts';
import { recordRoutes } from './records.ts';
import { releaseRoutes } from './releases.ts';
import { reportRoutes } from './reports.ts';
import { rolloutRoutes } from './rollouts.ts';
import type { Route } from './route.ts';

import { sharingRoutes } from './sharing.ts';
import { signInRoutes } from './sign-ins.ts';
import { tokenRoutes } from './tokens.ts';
import { openApiRoute, upkeepRoutes } from './upkeep.ts';

/** Everything under /api/v1. */
export const ROUTES: Route[] = [
  ...fleetRoutes,
  ...keyRoutes,
  ...tokenRoutes,
  ...signInRoutes,
  ...inviteRoutes,
  ...joiningRoutes,
  ...releaseRoutes,
  ...proposalRoutes,
  ...packageRoutes,
  ...rolloutRoutes,
  ...backtestRoutes,
  ...exceptionRoutes,
  ...reportRoutes,
  ...pollRoutes,
  ...recordRoutes,
  ...activityRoutes,
  ...deviceRoutes,
  ...healthRoutes,
  ...inventoryRoutes,
  ...mailRoutes,
  ...sharingRoutes,
  ...boardRoutes,

  ...upkeepRoutes,
  openApiRoute(() => ROUTES),
];
