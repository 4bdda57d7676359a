import * as v from 'valibot';
import { Device, DevicesQuery, Health, pageOf } from '../../schema/api.ts';
import { Id } from '../../schema/common.ts';
import { ApiFailure } from '../errors.ts';
import { listDevices, retireDevice, saveHealth } from '../store/devices.ts';
import { route } from './route.ts';

export const deviceRoutes = [
  route(
    {
      method: 'GET',
      path: '/devices',
      summary: 'List devices in order of enrolment',
      access: 'viewer',
      query: DevicesQuery,
      response: pageOf(Device),
    },
    ({ db, query }) => listDevices(db, query),
  ),

  route(
    {
      method: 'DELETE',
      path: '/devices/:id',
      summary: 'Revoke a device',
      access: 'admin',
      params: v.object({ id: Id }),
    },
    async ({ db, params: { id } }) => {
      if (!(await retireDevice(db, id, 'revoked'))) throw new ApiFailure('not_found', `there is no device ${id}`);
    },
  ),

  route(
    { method: 'PUT', path: '/device/health', summary: "Report the device's health", access: 'device', body: Health },
    async ({ db, now, caller: device, body }) => {
      await saveHealth(db, device, body, now);
    },
  ),

  route({ method: 'DELETE', path: '/device', summary: 'Leave the fleet', access: 'device' }, async ({ db, caller }) => {
    await retireDevice(db, caller.id, 'left');
  }),
];
