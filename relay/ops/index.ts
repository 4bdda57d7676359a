import type { Op } from '../engine/op.ts';
import { delegation } from './delegation.ts';
import { exitHold } from './exit-hold.ts';
import { journal } from './journal.ts';
import { notify } from './notify.ts';

/** Within a phase, ops run in this order. */
export const OPS: readonly Op[] = [delegation, journal, exitHold, notify];
