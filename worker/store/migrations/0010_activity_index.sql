CREATE TABLE `activity_index` (
	`id` integer PRIMARY KEY NOT NULL,
	`device` text NOT NULL,
	`day` integer NOT NULL,
	`team` text NOT NULL,
	`first_day` integer NOT NULL,
	`last_day` integer NOT NULL,
	`claimed_at` integer NOT NULL,
	`listed` integer NOT NULL,
	`bytes` integer NOT NULL,
	`stored` integer NOT NULL,
	`calls` integer NOT NULL,
	`batches` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `activity_by_device` ON `activity_index` (`device`,`day`,`team`,`first_day`,`last_day`);--> statement-breakpoint
CREATE INDEX `activity_by_time` ON `activity_index` (`last_day`,`first_day`);