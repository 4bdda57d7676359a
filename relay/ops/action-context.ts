// What the commands and the MCP tools have in common.

import type { Ops } from '../../schema/ops.ts';
import { createLayerLoader } from '../agents/policy.ts';
import { UserError } from '../base/errors.ts';
import type { World } from '../effects/world.ts';
import { selectOps } from '../engine/op-selection.ts';
import type { Layers } from '../policy/layers.ts';
import type { Device } from '../store/device.ts';
import type { OpStore } from '../store/store.ts';
import { ExpectedCalls, type OwnCall } from './caller.ts';
import { OPS } from './index.ts';
import { type Holder, type ProjectSession, projectOf } from './project.ts';

/** What an op's action knows of its caller, the project and the policies in force. */
export interface ActionContext extends ProjectSession, Holder {
  device: Device;
  store: OpStore;
  world: World;
  layers: Layers;
  /** The settings of the ops that are on here. */
  ops: Ops;
}

export interface Reply {
  lines: string[];
  /** For `--json`. */
  data: unknown;
}

/** Without a `call`, the caller is the user. */
export async function openActionContext(
  device: Device,
  world: World,
  call?: OwnCall,
  inherited?: string,
): Promise<ActionContext> {
  const layers = await createLayerLoader(device.home).load(world.roots);
  const ops = Object.fromEntries(selectOps(OPS, layers.all, world).map(({ op, settings }) => [op.name, settings]));
  const store = device.store.get();
  const now = device.now();
  const caller = call ? store.tables(ExpectedCalls).callerOf(call, inherited ?? '', now) : { session: '', agent: '' };
  return { ...caller, device, store, world, layers, ops, now, project: projectOf(world) };
}

export function checkedText(what: string, given: string | undefined, maxLength: number): string {
  const text = given?.replace(/\r\n?/g, '\n').trim();
  if (!text) throw new UserError(`The ${what} is empty.`);
  if (text.length > maxLength) {
    throw new UserError(`The ${what} has ${text.length} characters, and the most is ${maxLength}. Shorten it.`);
  }
  return text;
}

/** Returns a warning when the op that would act on a change is off. */
export const unlessOn = ({ ops }: ActionContext, op: keyof Ops, consequence: string): string[] =>
  ops[op] ? [] : [`No policy here turns on ${op}, so ${consequence}.`];
