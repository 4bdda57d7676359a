CREATE TABLE `package_parts` (
	`sha256` text NOT NULL,
	`part` integer NOT NULL,
	`uploaded_at` integer NOT NULL,
	`base64` text NOT NULL,
	PRIMARY KEY(`sha256`, `part`)
);
--> statement-breakpoint
ALTER TABLE `invites` ADD `ephemeral_ms` integer;--> statement-breakpoint
CREATE INDEX `devices_by_invite` ON `devices` (`invite`) WHERE state in ('active', 'left');