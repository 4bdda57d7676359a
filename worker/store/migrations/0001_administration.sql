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
CREATE UNIQUE INDEX `tokens_token_hash_unique` ON `tokens` (`token_hash`);--> statement-breakpoint
ALTER TABLE `hourly_rules` ADD `exceptions` real DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `hourly_rules` ADD `overrides` real DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `hourly_rules` ADD `reports` real DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `invites` ADD `revoked_at` integer;