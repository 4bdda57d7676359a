ALTER TABLE `devices` ADD `owner_id` text;--> statement-breakpoint
ALTER TABLE `devices` ADD `group_team` text;--> statement-breakpoint
CREATE INDEX `devices_by_verified_owner` ON `devices` (`owner_id`) WHERE owner_id is not null;--> statement-breakpoint
ALTER TABLE `invites` ADD `sign_in` integer DEFAULT false NOT NULL;