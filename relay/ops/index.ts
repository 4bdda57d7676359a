import type { Op } from '../engine/op.ts';
import type { OpTablesList } from '../store/op-tables.ts';
import { activity } from './activity/index.ts';
import { ExpectedCalls } from './caller.ts';
import { completion } from './completion/index.ts';
import { confine } from './confine/index.ts';
import { delegation } from './delegation/index.ts';
import { exitHold } from './exit-hold/index.ts';
import { fileGuard } from './file-guard/index.ts';
import { instantAnswers } from './instant-answers/index.ts';
import { intentBrief } from './intent-brief/index.ts';
import { journal } from './journal/index.ts';
import { knowledge } from './knowledge/index.ts';
import { mail } from './mail/index.ts';
import { mask } from './mask/index.ts';
import { notify } from './notify/index.ts';
import { planSync } from './plan-sync/index.ts';
import { promptGate } from './prompt-gate/index.ts';
import { readGuard } from './read-guard/index.ts';
import { sessionContext } from './session-context/index.ts';
import { snapshot } from './snapshot/index.ts';
import { taskGuard } from './task-guard/index.ts';
import { testFeedback } from './test-feedback/index.ts';
import { tripwire } from './tripwire/index.ts';
import { undo } from './undo/index.ts';

/** Within a phase, ops run in this order. */
export const OPS: readonly Op[] = [
  delegation,
  journal,
  exitHold,
  completion,
  readGuard,
  promptGate,
  intentBrief,
  instantAnswers,
  sessionContext,
  snapshot,
  taskGuard,
  fileGuard,
  mail,
  knowledge,
  testFeedback,
  planSync,
  notify,
  undo,
  tripwire,
  mask,
  confine,
  activity,
];

export const OP_TABLES: OpTablesList = [ExpectedCalls, ...OPS.flatMap(({ tables = [] }) => tables)];
