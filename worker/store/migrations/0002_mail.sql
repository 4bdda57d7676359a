CREATE TABLE `mail` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`audience` text NOT NULL,
	`expires_at` integer NOT NULL,
	`signature` text NOT NULL,
	`payload` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `mail_id_unique` ON `mail` (`id`);--> statement-breakpoint
CREATE INDEX `mail_by_audience` ON `mail` (`audience`);