CREATE TABLE `rules_fired` (
	`rule` text PRIMARY KEY NOT NULL,
	`hour` integer NOT NULL
);
--> statement-breakpoint
ALTER TABLE `devices` ADD `owner_key` text;