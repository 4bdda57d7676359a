import * as v from 'valibot';

/** Settings by op name. An op is on when it is named. */
export const Ops = v.strictObject({});
export type Ops = v.InferOutput<typeof Ops>;
