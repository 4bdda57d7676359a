import * as v from 'valibot';
import { Notify } from './ops/notify.ts';

/** Settings by op name, each made with `opSettings` in a file under ops/. An op is on when it is named. */
export const Ops = v.strictObject({
  notify: Notify,
});
export type Ops = v.InferOutput<typeof Ops>;

export type SettingsOf<Name extends keyof Ops> = NonNullable<Ops[Name]>;
