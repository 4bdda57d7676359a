import type { ToolCall } from './call.ts';
import type { Step } from './step.ts';
import type { World } from './world.ts';

/** Turns a call into its steps. Runs nothing; throws only for input past a stated limit. */
export declare function analyse(call: ToolCall, world: World): Step[];
