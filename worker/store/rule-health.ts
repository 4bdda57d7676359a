import { and, desc, eq, ne, sql } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import type { RuleHealth, RuleHealthQuery, RuleHealthReport } from '../../schema/health.ts';
import { rulesOfTeams } from '../../schema/team.ts';
import { DAY_MS } from '../../schema/time.ts';
import type { Database } from './database.ts';
import { contentOf, currentSerial, findRelease } from './releases.ts';
import { periodOf, ruleTotalsIn, total } from './stats.ts';
import { rulesFired } from './tables.ts';
import { inTeamIfGiven } from './team-sets.ts';

const DEFAULT_SPAN_MS = 30 * DAY_MS;
/** Devices can name any rule, so only the busiest are counted. */
const MAX_COUNTED_RULES = 5000;
const NO_COUNTS = { enforced: 0, suppressed: 0, exceptions: 0, overrides: 0, reports: 0 };

/** The rules of the current release, stable or candidate. Without a team, every team's rules are included. */
async function ruleIdsInPolicy(db: Database, team: string | undefined): Promise<Set<string>> {
  const stored = await findRelease(db, currentSerial);
  if (!stored) return new Set();
  const { stable, candidate } = contentOf(stored);
  const rules = [stable, ...(candidate ? [candidate] : [])].flatMap((policy) =>
    team === undefined
      ? [policy, ...Object.values(policy.teams)].flatMap(({ rules }) => rules)
      : rulesOfTeams(policy, [team]),
  );
  return new Set(rules.map(({ id }) => id));
}

/**
 * Every rule of the current release, and every other of the fleet's that was counted in the period, the most hit first.
 * Users' and repositories' own rules are left out, since no admin can change them.
 */
export async function readRuleHealth(db: Database, query: RuleHealthQuery, now: number): Promise<RuleHealthReport> {
  const period = periodOf(query, now, DEFAULT_SPAN_MS);
  const totals = ruleTotalsIn(db, period, query.team);
  const [inPolicy, counted] = await Promise.all([
    ruleIdsInPolicy(db, query.team),
    db
      .select({
        rule: totals.rule,
        enforced: total(totals.enforced),
        suppressed: total(totals.suppressed),
        exceptions: total(totals.exceptions),
        overrides: total(totals.overrides),
        reports: total(totals.reports),
      })
      .from(totals)
      .where(and(ne(totals.rule, ''), eq(totals.layer, 'fleet')))
      .groupBy(totals.rule)
      .orderBy(desc(sql`total(enforced + suppressed)`), totals.rule)
      .limit(MAX_COUNTED_RULES),
  ]);
  const counts = new Map(counted.map((row) => [row.rule, row]));
  const ids = [...new Set([...counts.keys(), ...inPolicy])];
  const fired = await db
    .select({ rule: rulesFired.rule, hour: sql<number>`max(${rulesFired.hour})` })
    .from(rulesFired)
    .where(
      and(
        sql`${rulesFired.rule} in (select value from json_each(${JSON.stringify(ids)}))`,
        inTeamIfGiven(rulesFired.team, query.team),
      ),
    )
    .groupBy(rulesFired.rule);
  const lastFired = new Map(fired.map(({ rule, hour }) => [rule, timestamp(hour)]));
  const items = ids.map(
    (rule): RuleHealth => ({
      rule,
      in_policy: inPolicy.has(rule),
      ...(counts.get(rule) ?? NO_COUNTS),
      last_fired_at: lastFired.get(rule) ?? null,
    }),
  );
  return { since: timestamp(period.since), until: timestamp(period.until), items };
}
