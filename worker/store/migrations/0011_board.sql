CREATE TABLE `barred_texts` (
	`repo` text NOT NULL,
	`digest` text NOT NULL,
	`at` integer NOT NULL,
	PRIMARY KEY(`repo`, `digest`)
);
--> statement-breakpoint
CREATE TABLE `board_words` (
	`seq` integer PRIMARY KEY NOT NULL,
	`week` integer NOT NULL,
	`bytes` integer NOT NULL,
	`words` text NOT NULL
);
