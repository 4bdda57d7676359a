CREATE TABLE `daily_rules` (
	`hour` integer NOT NULL,
	`team` text NOT NULL,
	`op` text NOT NULL,
	`rule` text NOT NULL,
	`enforced` real NOT NULL,
	`suppressed` real NOT NULL,
	`exceptions` real DEFAULT 0 NOT NULL,
	`overrides` real DEFAULT 0 NOT NULL,
	`reports` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `team`, `op`, `rule`)
);
