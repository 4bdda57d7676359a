import type { Op } from '../engine/op.ts';
import { notify } from './notify.ts';

/** Within a phase, ops run in this order. */
export const OPS: readonly Op[] = [notify];
