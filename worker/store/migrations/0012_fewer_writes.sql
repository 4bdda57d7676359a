CREATE TABLE `record_numbers` (
	`last_deleted` integer NOT NULL
);
--> statement-breakpoint
DROP INDEX `records_by_kind`;--> statement-breakpoint
DROP INDEX `records_by_team`;--> statement-breakpoint
DROP INDEX `records_identity`;--> statement-breakpoint
CREATE INDEX `records_by_team_and_kind` ON `records` (case when team is null then '' else team end,`kind`,`at`);--> statement-breakpoint
CREATE INDEX `rejects_by_time` ON `records` (`at`) WHERE +kind = 'reject';--> statement-breakpoint
CREATE UNIQUE INDEX `records_identity` ON `records` (`device`,`id`) WHERE substr(id, 1, 12) != printf('%012x', at);--> statement-breakpoint
INSERT INTO record_numbers SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'records';--> statement-breakpoint
DELETE FROM sqlite_sequence WHERE name = 'records';--> statement-breakpoint
INSERT INTO sqlite_sequence VALUES ('records', 100000000000000);--> statement-breakpoint
CREATE TRIGGER keep_last_record_number AFTER DELETE ON records
WHEN NOT EXISTS (SELECT 1 FROM records WHERE seq > old.seq)
BEGIN
	UPDATE record_numbers SET last_deleted = old.seq WHERE last_deleted < old.seq;
END;--> statement-breakpoint
CREATE TABLE `__new_hourly_activity` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`records` real NOT NULL,
	`allowed` real NOT NULL,
	`refused` real NOT NULL,
	`errors` real NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	`saved` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `team`)
) WITHOUT ROWID;--> statement-breakpoint
INSERT INTO `__new_hourly_activity` SELECT * FROM `hourly_activity`;--> statement-breakpoint
DROP TABLE `hourly_activity`;--> statement-breakpoint
ALTER TABLE `__new_hourly_activity` RENAME TO `hourly_activity`;--> statement-breakpoint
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
) WITHOUT ROWID;--> statement-breakpoint
INSERT INTO `__new_hourly_rules` SELECT * FROM `hourly_rules`;--> statement-breakpoint
DROP TABLE `hourly_rules`;--> statement-breakpoint
ALTER TABLE `__new_hourly_rules` RENAME TO `hourly_rules`;--> statement-breakpoint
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
) WITHOUT ROWID;--> statement-breakpoint
INSERT INTO `__new_daily_rules` SELECT * FROM `daily_rules`;--> statement-breakpoint
DROP TABLE `daily_rules`;--> statement-breakpoint
ALTER TABLE `__new_daily_rules` RENAME TO `daily_rules`;
