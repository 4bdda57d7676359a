// `hook --op NAME`: one op by hand, with no rules.
import * as v from 'valibot';
import { Ops } from '../../schema/ops.ts';
import { CompiledPolicy } from '../../schema/policy.ts';
import { UserError } from '../base/errors.ts';
import { selectOps } from '../engine/op-selection.ts';
import type { HookParts } from '../hook/handler.ts';
import { OPS } from '../ops/index.ts';
import { layerOf } from '../policy/layers.ts';

function defaultsOf(name: string): CompiledPolicy {
  const ops = v.parse(Ops, { [name]: {} });
  const policy = { version: 1, mode: 'enforce', on_error: 'deny', executor: 'enforce', rules: [], teams: {}, ops };
  return v.parse(CompiledPolicy, policy);
}

export function oneOp(name: string): Pick<HookParts, 'ops' | 'adjust'> {
  const ops = OPS.filter((op) => op.name === name);
  if (ops.length === 0) {
    throw new UserError(`No op is called ${JSON.stringify(name)}. The ops are ${OPS.map((op) => op.name).join(', ')}.`);
  }
  return {
    ops,
    adjust(layers, world) {
      const [selected] = selectOps(ops, layers.all, world);
      const { name: layer, policy } = selected?.layer ?? { name: 'user', policy: defaultsOf(name) };
      return { ...layers, all: [layerOf(layer, { ...policy, rules: [] })] };
    },
  };
}
