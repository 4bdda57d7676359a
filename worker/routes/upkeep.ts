import * as v from 'valibot';
import { timestamp } from '../../schema/common.ts';
import { Erased, ErasureRequest, ServerStatus } from '../../schema/upkeep.ts';
import { forgetMissing } from '../archive/forget.ts';
import { readArchiveStatus } from '../archive/status.ts';
import { configuredSinks } from '../delivery/sinks.ts';
import { ApiFailure } from '../errors.ts';
import { describeApi } from '../openapi.ts';
import { readDelivery } from '../store/deliveries.ts';
import { countProblems } from '../store/devices.ts';
import { countErasures, erase } from '../store/erasure.ts';
import { recentEvictions } from '../store/evictions.ts';
import { oldestArrival } from '../store/retention.ts';
import { sizeLimit } from '../store/size-limit.ts';
import { type Route, route } from './route.ts';

export const upkeepRoutes = [
  route(
    {
      method: 'GET',
      path: '/status',
      summary: "Read the database's size, how deliveries are going, and how many devices have problems",
      access: 'viewer',
      response: ServerStatus,
    },
    async (call) => {
      const { db, now, settings, databaseBytes } = call;
      const oldest = await oldestArrival(db);
      return {
        storage: {
          bytes: await databaseBytes(),
          max_bytes: await sizeLimit(call),
          deleted_early: (await recentEvictions(db, now))?.records ?? 0,
          retention_days: settings.retentionDays,
          oldest_record_at: oldest === undefined ? null : timestamp(oldest),
          erasing: await countErasures(db),
        },
        archive: await readArchiveStatus(call),
        deliveries: await Promise.all(configuredSinks(settings).map((sink) => readDelivery(db, sink, now))),
        problems: await countProblems(db, undefined, now),
      };
    },
  ),

  route(
    {
      method: 'POST',
      path: '/erasures',
      summary: "Delete a device, or all of an owner's, with their records",
      access: 'admin',
      body: ErasureRequest,
      response: Erased,
    },
    async (call) => {
      const erased = await erase(call, call.body);
      if (erased) return erased;
      const which = call.body.device ? 'id' : 'owner';
      throw new ApiFailure('not_found', `no device has that ${which}; see \`holdgate fleet devices\``);
    },
  ),

  route(
    { method: 'DELETE', path: '/archive/missing', summary: 'Give up what the archive has lost', access: 'admin' },
    forgetMissing,
  ),
];

export const openApiRoute = (all: () => Route[]): Route =>
  route(
    {
      method: 'GET',
      path: '/openapi.json',
      summary: 'Read this API as an OpenAPI document',
      access: 'viewer',
      response: v.record(v.string(), v.unknown()),
    },
    async () => describeApi(all()),
  );
