CREATE TABLE `__new_daily_rules` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`op` text NOT NULL,
	`rule` text NOT NULL,
	`layer` text DEFAULT 'fleet' NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	`exceptions` real DEFAULT 0 NOT NULL,
	`overrides` real DEFAULT 0 NOT NULL,
	`reports` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `team`, `op`, `rule`, `layer`)
);
--> statement-breakpoint
INSERT INTO `__new_daily_rules`("hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports") SELECT "hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports" FROM `daily_rules`;--> statement-breakpoint
DROP TABLE `daily_rules`;--> statement-breakpoint
ALTER TABLE `__new_daily_rules` RENAME TO `daily_rules`;--> statement-breakpoint
CREATE TABLE `__new_hourly_rules` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`op` text NOT NULL,
	`rule` text NOT NULL,
	`layer` text DEFAULT 'fleet' NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	`exceptions` real DEFAULT 0 NOT NULL,
	`overrides` real DEFAULT 0 NOT NULL,
	`reports` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `team`, `op`, `rule`, `layer`)
);
--> statement-breakpoint
INSERT INTO `__new_hourly_rules`("hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports") SELECT "hour", "team", "op", "rule", "enforced", "suppressed", "exceptions", "overrides", "reports" FROM `hourly_rules`;--> statement-breakpoint
DROP TABLE `hourly_rules`;--> statement-breakpoint
ALTER TABLE `__new_hourly_rules` RENAME TO `hourly_rules`;--> statement-breakpoint
-- The totals counted the hits of users' and repositories' own policies as the fleet's. The records tell them apart.
CREATE TABLE own_hits AS
SELECT at - (at % 3600000 + 3600000) % 3600000 AS hour, at - (at % 86400000 + 86400000) % 86400000 AS day,
	ifnull(team, '') AS team, body ->> 'op' AS op, ifnull(rule, '') AS rule, body ->> 'layer' AS layer,
	total(body ->> 'suppressed' IS NOT 1) AS enforced, total(body ->> 'suppressed' IS 1) AS suppressed
FROM records WHERE kind = 'reject' AND body ->> 'layer' NOT IN ('', 'fleet') GROUP BY 1, 3, 4, 5, 6;--> statement-breakpoint
INSERT INTO hourly_rules (hour, team, op, rule, layer, enforced, suppressed)
SELECT hour, team, op, rule, layer, total(enforced), total(suppressed) FROM own_hits GROUP BY 1, 2, 3, 4, 5;--> statement-breakpoint
UPDATE hourly_rules SET enforced = max(0, hourly_rules.enforced - own.enforced), suppressed = max(0, hourly_rules.suppressed - own.suppressed)
FROM (SELECT hour AS start, team, op, rule, total(enforced) AS enforced, total(suppressed) AS suppressed FROM own_hits GROUP BY 1, 2, 3, 4) AS own
WHERE (hourly_rules.hour, hourly_rules.team, hourly_rules.op, hourly_rules.rule, hourly_rules.layer) = (own.start, own.team, own.op, own.rule, 'fleet');--> statement-breakpoint
DELETE FROM hourly_rules WHERE enforced + suppressed + exceptions + overrides + reports = 0;--> statement-breakpoint
INSERT INTO daily_rules (hour, team, op, rule, layer, enforced, suppressed)
SELECT day, team, op, rule, layer, total(enforced), total(suppressed) FROM own_hits GROUP BY 1, 2, 3, 4, 5;--> statement-breakpoint
UPDATE daily_rules SET enforced = max(0, daily_rules.enforced - own.enforced), suppressed = max(0, daily_rules.suppressed - own.suppressed)
FROM (SELECT day AS start, team, op, rule, total(enforced) AS enforced, total(suppressed) AS suppressed FROM own_hits GROUP BY 1, 2, 3, 4) AS own
WHERE (daily_rules.hour, daily_rules.team, daily_rules.op, daily_rules.rule, daily_rules.layer) = (own.start, own.team, own.op, own.rule, 'fleet');--> statement-breakpoint
DELETE FROM daily_rules WHERE enforced + suppressed + exceptions + overrides + reports = 0;--> statement-breakpoint
DROP TABLE own_hits;--> statement-breakpoint
CREATE TABLE `__new_rules_fired` (
	`rule` text NOT NULL,
	`team` text DEFAULT '' NOT NULL,
	`hour` integer NOT NULL,
	PRIMARY KEY(`rule`, `team`)
);
--> statement-breakpoint
INSERT INTO `__new_rules_fired` (rule, team, hour)
SELECT rule, team, max(hour) FROM hourly_rules
WHERE rule != '' AND layer = 'fleet' AND enforced + suppressed > 0 GROUP BY rule, team;--> statement-breakpoint
-- A rule whose totals have expired did fire, though in which team is no longer known.
INSERT INTO `__new_rules_fired` (rule, hour)
SELECT rule, hour FROM rules_fired WHERE rule NOT IN (SELECT rule FROM hourly_rules WHERE enforced + suppressed > 0);--> statement-breakpoint
DROP TABLE `rules_fired`;--> statement-breakpoint
ALTER TABLE `__new_rules_fired` RENAME TO `rules_fired`;--> statement-breakpoint
CREATE INDEX `records_by_op` ON `records` (body ->> 'op',`at`) WHERE rule is null and +kind = 'reject';
