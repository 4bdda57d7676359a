import { pageOf, Stats, StatsQuery } from '../../schema/api.ts';
import {
  MAX_ROSTER_BYTES,
  MissingOwner,
  MissingQuery,
  RosterRequest,
  RosterSummary,
  RuleHealthQuery,
  RuleHealthReport,
} from '../../schema/health.ts';
import { listMissingOwners, replaceRoster, summariseRoster } from '../store/roster.ts';
import { readRuleHealth } from '../store/rule-health.ts';
import { readStats } from '../store/stats.ts';
import { route } from './route.ts';

export const healthRoutes = [
  route(
    {
      method: 'GET',
      path: '/rules',
      summary: "Count each rule's hits, exceptions, overrides and reports",
      access: 'viewer',
      query: RuleHealthQuery,
      response: RuleHealthReport,
    },
    ({ db, now, query }) => readRuleHealth(db, query, now),
  ),

  route(
    {
      method: 'PUT',
      path: '/roster',
      summary: 'Replace the list of owners who should have a device',
      access: 'admin',
      body: RosterRequest,
      maxBodyBytes: MAX_ROSTER_BYTES,
      response: RosterSummary,
    },
    async (call) => {
      await replaceRoster(call, call.body.owners);
      return summariseRoster(call.db);
    },
  ),

  route(
    { method: 'GET', path: '/roster', summary: "Count the roster's owners", access: 'viewer', response: RosterSummary },
    ({ db }) => summariseRoster(db),
  ),

  route(
    {
      method: 'GET',
      path: '/roster/missing',
      summary: "List the roster's owners who have no active device",
      access: 'viewer',
      query: MissingQuery,
      response: pageOf(MissingOwner),
    },
    ({ db, query }) => listMissingOwners(db, query),
  ),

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
