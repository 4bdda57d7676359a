CREATE TABLE `devices` (
	`id` text PRIMARY KEY NOT NULL,
	`token_hash` text NOT NULL,
	`invite` text NOT NULL,
	`hostname` text NOT NULL,
	`user` text NOT NULL,
	`owner` text,
	`team` text,
	`state` text NOT NULL,
	`enrolled_at` integer NOT NULL,
	`last_seen_at` integer NOT NULL,
	`health` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `devices_token_hash_unique` ON `devices` (`token_hash`);--> statement-breakpoint
CREATE TABLE `fleet` (
	`singleton` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`public_key` text NOT NULL,
	`created_at` integer NOT NULL,
	CONSTRAINT "one_fleet" CHECK(singleton = 1)
);
--> statement-breakpoint
CREATE TABLE `hourly_activity` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`records` real NOT NULL,
	`allowed` real NOT NULL,
	`refused` real NOT NULL,
	`errors` real NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	PRIMARY KEY(`hour`, `team`)
);
--> statement-breakpoint
CREATE TABLE `hourly_rules` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`op` text NOT NULL,
	`rule` text NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	PRIMARY KEY(`hour`, `team`, `op`, `rule`)
);
--> statement-breakpoint
CREATE TABLE `invites` (
	`id` text PRIMARY KEY NOT NULL,
	`token_hash` text NOT NULL,
	`team` text,
	`uses` integer NOT NULL,
	`used` integer DEFAULT 0 NOT NULL,
	`created_at` integer NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `invites_token_hash_unique` ON `invites` (`token_hash`);--> statement-breakpoint
CREATE TABLE `records` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`device` text NOT NULL,
	`team` text,
	`received_at` integer NOT NULL,
	`id` text NOT NULL,
	`kind` text NOT NULL,
	`at` integer NOT NULL,
	`rule` text,
	`session` text,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `records_identity` ON `records` (`device`,`id`);--> statement-breakpoint
CREATE INDEX `records_by_kind` ON `records` (`kind`,`at`);--> statement-breakpoint
CREATE INDEX `records_by_device` ON `records` (`device`,`at`);--> statement-breakpoint
CREATE INDEX `records_by_team` ON `records` (`team`,`at`) WHERE team is not null;--> statement-breakpoint
CREATE INDEX `records_by_rule` ON `records` (`rule`,`at`) WHERE rule is not null;--> statement-breakpoint
CREATE INDEX `records_by_session` ON `records` (`session`,`at`) WHERE session is not null;--> statement-breakpoint
CREATE TABLE `releases` (
	`serial` integer PRIMARY KEY NOT NULL,
	`level` integer NOT NULL,
	`published_at` integer NOT NULL,
	`signature` text NOT NULL,
	`payload` text NOT NULL
);
