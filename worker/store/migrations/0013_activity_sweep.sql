ALTER TABLE `archive_state` ADD `activity_sweep_day` integer;--> statement-breakpoint
ALTER TABLE `archive_state` ADD `activity_sweep_cursor` text;