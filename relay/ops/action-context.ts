// What the commands and the MCP tools have in common.

import type { Ops } from '../../schema/ops.ts';
import { createLayerLoader } from '../agents/policy.ts';
import { UserError } from '../base/errors.ts';
import type { World } from '../effects/world.ts';
import { selectOps } from '../engine/op-selection.ts';
import type { Layers } from '../policy/layers.ts';
import type { Device } from '../store/device.ts';
import type { Holder } from '../store/reservations.ts';
import type { Store } from '../store/store.ts';
import type { Hand } from '../store/tasks.ts';
import { callerOf, type OwnCall, PERSON } from './caller.ts';
import { OPS } from './index.ts';
import { projectOf } from './project.ts';

/** Who is asking, where and when. */
export interface Desk extends Hand, Holder {
  device: Device;
  store: Store;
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

/** With no `call`, the person is known to be the one asking. */
export async function openDesk(device: Device, world: World, call?: OwnCall, inherited?: string): Promise<Desk> {
  const layers = await createLayerLoader(device.home).load(world.roots);
  const ops = Object.fromEntries(selectOps(OPS, layers.all, world).map(({ op, settings }) => [op.name, settings]));
  const store = device.store.get();
  const now = device.now();
  const caller = call ? callerOf(store, call, inherited, now) : PERSON;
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

/** Said after a change that nothing will act on. */
export const unlessOn = ({ ops }: Desk, op: keyof Ops, consequence: string): string[] =>
  ops[op] ? [] : [`No policy here turns on ${op}, so ${consequence}.`];
