import type { Op } from '../engine/op.ts';
import { delegation } from './delegation.ts';
import { exitHold } from './exit-hold.ts';
import { fileGuard } from './file-guard.ts';
import { journal } from './journal.ts';
import { mail } from './mail.ts';
import { notify } from './notify.ts';
import { taskGuard } from './task-guard.ts';

/** Within a phase, ops run in this order. */
export const OPS: readonly Op[] = [delegation, journal, exitHold, taskGuard, fileGuard, mail, notify];
