import * as v from 'valibot';
import { Activity } from './ops/activity.ts';
import { Completion } from './ops/completion.ts';
import { Confine } from './ops/confine.ts';
import { InstantAnswers, SessionContext, Snapshot } from './ops/context.ts';
import { FileGuard, Knowledge, Mail, PlanSync, TaskGuard, TestFeedback } from './ops/coordination.ts';
import { Delegation } from './ops/delegation.ts';
import { ExitHold } from './ops/exit-hold.ts';
import { Journal } from './ops/journal.ts';
import { Mask } from './ops/mask.ts';
import { Notify } from './ops/notify.ts';
import { IntentBrief, PromptGate } from './ops/prompts.ts';
import { ReadGuard } from './ops/read-guard.ts';
import { Tripwire } from './ops/tripwire.ts';
import { Undo } from './ops/undo.ts';

/** Settings by op name, each made with `opSettings` in a file under ops/. An op is on when it is named. */
export const Ops = v.strictObject({
  delegation: Delegation,
  journal: Journal,
  exit_hold: ExitHold,
  completion: Completion,
  read_guard: ReadGuard,
  prompt_gate: PromptGate,
  intent_brief: IntentBrief,
  instant_answers: InstantAnswers,
  session_context: SessionContext,
  snapshot: Snapshot,
  task_guard: TaskGuard,
  file_guard: FileGuard,
  mail: Mail,
  knowledge: Knowledge,
  test_feedback: TestFeedback,
  plan_sync: PlanSync,
  notify: Notify,
  undo: Undo,
  tripwire: Tripwire,
  mask: Mask,
  confine: Confine,
  activity: Activity,
});
export type Ops = v.InferOutput<typeof Ops>;

export type SettingsOf<Name extends keyof Ops> = NonNullable<Ops[Name]>;
