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
