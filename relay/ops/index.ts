import type { Op } from '../engine/op.ts';

/** Within a phase, ops run in this order. */
export const OPS: readonly Op[] = [];
