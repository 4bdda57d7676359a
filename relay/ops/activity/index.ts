import type { SettingsOf } from '../../../schema/ops.ts';
import type { Op } from '../../engine/op.ts';

/** It has no phase of its own: the hook marks each call's row in the history, and the sync sends the marked rows. */
export const activity: Op<SettingsOf<'activity'>> = { name: 'activity', skipsToolCalls: true };
