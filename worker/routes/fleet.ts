import { Fleet, FleetRequest } from '../../schema/api.ts';
import { ApiFailure } from '../errors.ts';
import type { Database } from '../store/database.ts';
import { createFleet, findFleet } from '../store/fleet.ts';
import { route } from './route.ts';

export async function requireFleet(db: Database): Promise<Fleet> {
  const fleet = await findFleet(db);
  if (!fleet) throw new ApiFailure('no_fleet', 'this server has no fleet yet; run `holdgate fleet init URL`');
  return fleet;
}

export const fleetRoutes = [
  route(
    {
      method: 'POST',
      path: '/fleet',
      summary: "Create the fleet with its signing key's public half",
      access: 'admin',
      body: FleetRequest,
      response: Fleet,
    },
    async (call) => {
      const { db, body, http } = call;
      if (await createFleet(call, body.public_key)) http.status(201);
      const fleet = await requireFleet(db);
      if (fleet.public_key === body.public_key) return fleet;
      throw new ApiFailure(
        'fleet_exists',
        'this server already has a fleet, with another key; to join its admins, run `holdgate fleet login URL`',
      );
    },
  ),

  route({ method: 'GET', path: '/fleet', summary: 'Read the fleet', access: 'viewer', response: Fleet }, ({ db }) =>
    requireFleet(db),
  ),
];
