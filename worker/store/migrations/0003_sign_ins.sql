CREATE TABLE `sign_ins` (
	`key` text PRIMARY KEY NOT NULL,
	`token_hash` text,
	`expires_at` integer NOT NULL
);
