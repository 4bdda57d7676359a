CREATE TABLE `audit_log` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`at` integer NOT NULL,
	`actor_id` text NOT NULL,
	`actor_name` text NOT NULL,
	`action` text NOT NULL,
	`target` text,
	`detail` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `backtest_answers` (
	`backtest` text NOT NULL,
	`device` text NOT NULL,
	PRIMARY KEY(`backtest`, `device`)
);
--> statement-breakpoint
CREATE TABLE `backtest_rules` (
	`backtest` text NOT NULL,
	`rule` text NOT NULL,
	`newly_refused` integer NOT NULL,
	`newly_passed` integer NOT NULL,
	`devices` integer NOT NULL,
	PRIMARY KEY(`backtest`, `rule`)
);
--> statement-breakpoint
CREATE TABLE `backtests` (
	`id` text PRIMARY KEY NOT NULL,
	`created_at` integer NOT NULL,
	`created_by` text NOT NULL,
	`expires_at` integer NOT NULL,
	`asked` integer NOT NULL,
	`answered` integer DEFAULT 0 NOT NULL,
	`affected` integer DEFAULT 0 NOT NULL,
	`too_old` integer DEFAULT 0 NOT NULL,
	`calls` integer DEFAULT 0 NOT NULL,
	`newly_refused` integer DEFAULT 0 NOT NULL,
	`newly_passed` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE `daily_rules` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`op` text NOT NULL,
	`rule` text NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	`exceptions` real DEFAULT 0 NOT NULL,
	`overrides` real DEFAULT 0 NOT NULL,
	`reports` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `team`, `op`, `rule`)
);
--> statement-breakpoint
CREATE TABLE `deliveries` (
	`sink` text PRIMARY KEY NOT NULL,
	`cursor` integer DEFAULT 0 NOT NULL,
	`not_before` integer DEFAULT 0 NOT NULL,
	`failures` integer DEFAULT 0 NOT NULL,
	`dropped` integer DEFAULT 0 NOT NULL,
	`delivered_at` integer,
	`error` text
);
--> statement-breakpoint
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
	`health` text,
	`owner_key` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `devices_token_hash_unique` ON `devices` (`token_hash`);--> statement-breakpoint
CREATE INDEX `devices_by_invite` ON `devices` (`invite`) WHERE state in ('active', 'left');--> statement-breakpoint
CREATE TABLE `drafts` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`expires_at` integer NOT NULL,
	`signature` text NOT NULL,
	`payload` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `drafts_id_unique` ON `drafts` (`id`);--> statement-breakpoint
CREATE INDEX `drafts_by_expiry` ON `drafts` (`expires_at`);--> statement-breakpoint
CREATE TABLE `erasures` (
	`device` text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE `events` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`at` integer NOT NULL,
	`type` text NOT NULL,
	`text` text NOT NULL,
	`data` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `exceptions` (
	`id` text PRIMARY KEY NOT NULL,
	`device` text NOT NULL,
	`rule` text NOT NULL,
	`reason` text NOT NULL,
	`state` text NOT NULL,
	`requested_at` integer NOT NULL,
	`requested_seconds` integer NOT NULL,
	`max_seconds` integer NOT NULL,
	`expires_at` integer NOT NULL,
	`decided_at` integer,
	`decided_by` text,
	`note` text
);
--> statement-breakpoint
CREATE INDEX `exceptions_by_device` ON `exceptions` (`device`,`expires_at`);--> statement-breakpoint
CREATE INDEX `exceptions_by_state` ON `exceptions` (`state`,`expires_at`);--> statement-breakpoint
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
	`exceptions` real DEFAULT 0 NOT NULL,
	`overrides` real DEFAULT 0 NOT NULL,
	`reports` real DEFAULT 0 NOT NULL,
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
	`expires_at` integer NOT NULL,
	`revoked_at` integer,
	`ephemeral_ms` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `invites_token_hash_unique` ON `invites` (`token_hash`);--> statement-breakpoint
CREATE TABLE `mail` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`audience` text NOT NULL,
	`expires_at` integer NOT NULL,
	`signature` text NOT NULL,
	`payload` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `mail_id_unique` ON `mail` (`id`);--> statement-breakpoint
CREATE INDEX `mail_by_audience` ON `mail` (`audience`);--> statement-breakpoint
CREATE TABLE `package_parts` (
	`sha256` text NOT NULL,
	`part` integer NOT NULL,
	`uploaded_at` integer NOT NULL,
	`base64` text NOT NULL,
	PRIMARY KEY(`sha256`, `part`)
);
--> statement-breakpoint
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
--> statement-breakpoint
CREATE TABLE `rollout_tallies` (
	`serial` integer NOT NULL,
	`variant` text NOT NULL,
	`lot` text NOT NULL,
	`calls` real NOT NULL,
	`refused` real NOT NULL,
	`errors` real NOT NULL,
	PRIMARY KEY(`serial`, `variant`, `lot`)
);
--> statement-breakpoint
CREATE TABLE `rollouts` (
	`serial` integer PRIMARY KEY NOT NULL,
	`state` text NOT NULL,
	`plan` text NOT NULL,
	`stage` integer NOT NULL,
	`cut` integer NOT NULL,
	`teams` text NOT NULL,
	`stage_devices` integer NOT NULL,
	`stage_started_at` integer NOT NULL,
	`started_at` integer NOT NULL,
	`started_by` text NOT NULL,
	`ended_at` integer,
	`halt` text,
	`evidence` text
);
--> statement-breakpoint
CREATE TABLE `roster` (
	`key` text PRIMARY KEY NOT NULL,
	`owner` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `rotations` (
	`number` integer PRIMARY KEY NOT NULL,
	`rotated_at` integer NOT NULL,
	`signature` text NOT NULL,
	`payload` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `rules_fired` (
	`rule` text PRIMARY KEY NOT NULL,
	`hour` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `sign_ins` (
	`key` text PRIMARY KEY NOT NULL,
	`token_hash` text,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`token_hash` text NOT NULL,
	`name` text NOT NULL,
	`role` text NOT NULL,
	`created_at` integer NOT NULL,
	`created_by` text NOT NULL,
	`expires_at` integer,
	`revoked_at` integer,
	`last_used_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_token_hash_unique` ON `tokens` (`token_hash`);