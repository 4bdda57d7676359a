import * as v from 'valibot';
import { FileGuard, Mail, TaskGuard } from './ops/coordination.ts';
import { Delegation } from './ops/delegation.ts';
import { ExitHold } from './ops/exit-hold.ts';
import { Journal } from './ops/journal.ts';
import { Notify } from './ops/notify.ts';

/** Settings by op name, each made with `opSettings` in a file under ops/. An op is on when it is named. */
export const Ops = v.strictObject({
  delegation: Delegation,
  journal: Journal,
  exit_hold: ExitHold,
  task_guard: TaskGuard,
  file_guard: FileGuard,
  mail: Mail,
  notify: Notify,
});
export type Ops = v.InferOutput<typeof Ops>;

export type SettingsOf<Name extends keyof Ops> = NonNullable<Ops[Name]>;
