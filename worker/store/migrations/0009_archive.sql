CREATE TABLE `archive_objects` (
	`key` text PRIMARY KEY NOT NULL,
	`first_seq` integer NOT NULL,
	`last_seq` integer NOT NULL,
	`first_arrival` integer NOT NULL,
	`last_arrival` integer NOT NULL,
	`first_at` integer DEFAULT 0 NOT NULL,
	`last_at` integer DEFAULT 0 NOT NULL,
	`stale` integer DEFAULT 0 NOT NULL,
	`holders` text
);
--> statement-breakpoint
CREATE INDEX `archive_objects_in_order` ON `archive_objects` (`last_seq`);--> statement-breakpoint
CREATE INDEX `archive_objects_by_age` ON `archive_objects` (`first_arrival`);--> statement-breakpoint
CREATE INDEX `archive_objects_stale` ON `archive_objects` (`stale`) WHERE stale > 0;--> statement-breakpoint
CREATE TABLE `archive_state` (
	`singleton` integer PRIMARY KEY NOT NULL,
	`archived_through` integer DEFAULT 0 NOT NULL,
	`object_size` integer NOT NULL,
	`leased_until` integer NOT NULL,
	`sweep_at` integer DEFAULT 0 NOT NULL,
	`sweep_cursor` text,
	`error` text
);
