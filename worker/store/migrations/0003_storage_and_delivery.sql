CREATE TABLE `evictions` (
	`day` integer NOT NULL,
	`device` text NOT NULL,
	`records` integer NOT NULL,
	PRIMARY KEY(`day`, `device`)
);
--> statement-breakpoint
CREATE TABLE `full_sizes` (
	`at` integer PRIMARY KEY NOT NULL,
	`bytes` integer NOT NULL,
	`padding` text
);
--> statement-breakpoint
ALTER TABLE `deliveries` ADD `running` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `deliveries` ADD `run_size` integer;--> statement-breakpoint
ALTER TABLE `erasures` ADD `scrubbed` integer DEFAULT false NOT NULL;--> statement-breakpoint
-- Erasures of 0.1.0 left their text in the file, so the next run of the jobs rewrites it.
INSERT OR IGNORE INTO `erasures` (`device`) SELECT '' FROM `audit_log` WHERE `action` = 'data.erase' LIMIT 1;
