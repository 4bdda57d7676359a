CREATE TABLE `approvals` (
	`proposal` text NOT NULL,
	`key` text NOT NULL,
	`name` text NOT NULL,
	`signature` text NOT NULL,
	`at` integer NOT NULL,
	PRIMARY KEY(`proposal`, `key`)
);
--> statement-breakpoint
CREATE TABLE `proposals` (
	`number` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`kind` text NOT NULL,
	`state` text NOT NULL,
	`serial` integer NOT NULL,
	`base_serial` integer NOT NULL,
	`base_signers` integer NOT NULL,
	`plan` text,
	`missing` integer NOT NULL,
	`proposed_at` integer NOT NULL,
	`proposed_by` text NOT NULL,
	`closed_at` integer,
	`fleet_signature` text,
	`payload` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `proposals_id_unique` ON `proposals` (`id`);--> statement-breakpoint
CREATE TABLE `signer_sets` (
	`version` integer PRIMARY KEY NOT NULL,
	`changed_at` integer NOT NULL,
	`signature` text NOT NULL,
	`signatures` text NOT NULL,
	`payload` text NOT NULL
);
--> statement-breakpoint
ALTER TABLE `releases` ADD `signatures` text;