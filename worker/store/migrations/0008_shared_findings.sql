CREATE TABLE `boards` (
	`repo` text NOT NULL,
	`team` text NOT NULL,
	`version` text NOT NULL,
	PRIMARY KEY(`repo`, `team`)
);
--> statement-breakpoint
CREATE TABLE `finding_confirmations` (
	`finding` integer NOT NULL,
	`device` text NOT NULL,
	PRIMARY KEY(`finding`, `device`),
	FOREIGN KEY (`finding`) REFERENCES `findings`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `findings` (
	`id` integer PRIMARY KEY NOT NULL,
	`device` text NOT NULL,
	`key` text NOT NULL,
	`repo` text NOT NULL,
	`team` text NOT NULL,
	`source` text NOT NULL,
	`written_at` integer NOT NULL,
	`strength` real NOT NULL,
	`half_life_ms` integer NOT NULL,
	`confirmed_at` integer NOT NULL,
	`confirmations` integer DEFAULT 0 NOT NULL,
	`uses` integer DEFAULT 0 NOT NULL,
	`last_used_at` integer,
	`taken_down_at` integer,
	`text` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `findings_identity` ON `findings` (`device`,`key`);--> statement-breakpoint
CREATE INDEX `findings_by_board` ON `findings` (`repo`,`team`);