import { Device, DevicesQuery, MoveRequest, pageOf } from '../../schema/api.ts';
import { canPoll } from '../../schema/device-state.ts';
import { HealthReport, INVENTORY_HEADER } from '../../schema/inventory.ts';
import { ApiFailure, noSuch } from '../errors.ts';
import { findDevice, listDevices, markLeft, moveDevice, revokeDevice, saveHealth } from '../store/devices.ts';
import { saveInventory } from '../store/inventory.ts';
import { admitTeams } from '../store/teams.ts';
import { IdParams } from './input.ts';
import { route } from './route.ts';

export const noSuchDevice = (id: string): never => noSuch(`device ${id}; see \`holdgate fleet devices\``);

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
    ({ db, now, query }) => listDevices(db, query, now),
  ),

  route(
    {
      method: 'GET',
      path: '/devices/:id',
      summary: 'Read a device',
      access: 'viewer',
      params: IdParams,
      response: Device,
    },
    async ({ db, now, params: { id } }) => (await findDevice(db, id, now)) ?? noSuchDevice(id),
  ),

  route(
    {
      method: 'PUT',
      path: '/devices/:id/team',
      summary: 'Move a device to other teams, or to none',
      access: 'admin',
      params: IdParams,
      body: MoveRequest,
      response: Device,
    },
    async (call) => {
      const { db, now, params, body } = call;
      const device = (await findDevice(db, params.id, now)) ?? noSuchDevice(params.id);
      if (!canPoll(device.state)) {
        const why = device.state === 'left' ? 'has left the fleet' : 'is revoked';
        throw new ApiFailure('state_conflict', `device ${device.id} ${why}, so it would never learn of a move`);
      }
      const teams = await admitTeams(db, body);
      return (await moveDevice(call, device, teams)) ?? noSuchDevice(device.id);
    },
  ),

  route(
    { method: 'DELETE', path: '/devices/:id', summary: 'Revoke a device', access: 'admin', params: IdParams },
    async (call) => {
      if (!(await revokeDevice(call, call.params.id))) noSuchDevice(call.params.id);
    },
  ),

  route(
    {
      method: 'PUT',
      path: '/device/health',
      summary: "Report the device's health",
      access: 'device',
      body: HealthReport,
    },
    async ({ db, now, http, caller: device, body: { inventory, ...health } }) => {
      await saveHealth(db, device, health, now);
      if (!inventory) return;
      http.header(INVENTORY_HEADER, (await saveInventory(db, device.id, inventory, now)) ? 'held' : 'wanted');
    },
  ),

  route({ method: 'DELETE', path: '/device', summary: 'Leave the fleet', access: 'device' }, ({ db, now, caller }) =>
    markLeft(db, caller.id, now),
  ),
];
