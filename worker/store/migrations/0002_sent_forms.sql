CREATE TABLE `sent_forms` (
	`key` text PRIMARY KEY NOT NULL,
	`result` text,
	`expires_at` integer NOT NULL
);
