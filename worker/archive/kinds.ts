import { type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import { activityObjects } from '../activity/objects.ts';
import type { ArchiveKind } from './kind.ts';
import { recordObjects } from './record-objects.ts';

export const KINDS: ArchiveKind[] = [recordObjects, activityObjects];

const inAnyKind = (test: (kind: ArchiveKind) => SQL): SQL => sql`(${sql.join(KINDS.map(test), sql` or `)})`;

export const archiveStillHolds = (device: SQLWrapper): SQL => inAnyKind((kind) => kind.stillHolds(device));
