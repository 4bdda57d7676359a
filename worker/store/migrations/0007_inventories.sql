CREATE TABLE `inventories` (
	`device` text PRIMARY KEY NOT NULL,
	`digest` text NOT NULL,
	`items` text NOT NULL,
	FOREIGN KEY (`device`) REFERENCES `devices`(`id`) ON UPDATE no action ON DELETE cascade
);
