import type { Op } from '../engine/op.ts';
import { completion } from './completion.ts';
import { delegation } from './delegation.ts';
import { exitHold } from './exit-hold.ts';
import { fileGuard } from './file-guard.ts';
import { instantAnswers } from './instant-answers.ts';
import { intentBrief } from './intent-brief.ts';
import { journal } from './journal.ts';
import { knowledge } from './knowledge.ts';
import { mail } from './mail.ts';
import { notify } from './notify.ts';
import { planSync } from './plan-sync.ts';
import { promptGate } from './prompt-gate.ts';
import { readGuard } from './read-guard.ts';
import { sessionContext } from './session-context.ts';
import { snapshot } from './snapshot.ts';
import { taskGuard } from './task-guard.ts';
import { testFeedback } from './test-feedback.ts';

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
];
