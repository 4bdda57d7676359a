CREATE TABLE `hand_offs` (
	`code` text PRIMARY KEY NOT NULL,
	`secret_hash` text NOT NULL,
	`purpose` text NOT NULL,
	`about` text,
	`hostname` text NOT NULL,
	`address` text,
	`state` text NOT NULL,
	`result` text,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `hand_offs_secret_hash_unique` ON `hand_offs` (`secret_hash`);--> statement-breakpoint
CREATE INDEX `hand_offs_by_expiry` ON `hand_offs` (`expires_at`);--> statement-breakpoint
CREATE TABLE `person_sign_ins` (
	`id` text PRIMARY KEY NOT NULL,
	`token_hash` text NOT NULL,
	`person` text NOT NULL,
	`hostname` text,
	`refresh_token` text,
	`created_at` integer NOT NULL,
	`checked_at` integer NOT NULL,
	`checking_until` integer DEFAULT 0 NOT NULL,
	`expires_at` integer NOT NULL,
	`ended_because` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `person_sign_ins_token_hash_unique` ON `person_sign_ins` (`token_hash`);--> statement-breakpoint
CREATE TABLE `token_makers` (
	`token` text PRIMARY KEY NOT NULL,
	`person` text NOT NULL,
	`sign_in` text,
	`wanted_expiry` integer
);
