import type { World } from '../effects/world.ts';
import { isInScope } from '../rules/scope.ts';
import { type ActiveLayer, isActive, type Layer } from './layer.ts';
import type { CommonSettings, Op } from './op.ts';

export interface SelectedOp {
  op: Op;
  settings: CommonSettings;
  layer: ActiveLayer;
  enforced: boolean;
}

/** An op takes the settings of the highest layer that enforces it, or else of the highest that names it. */
function selectOp(op: Op, layers: readonly ActiveLayer[]): SelectedOp | undefined {
  let observed: SelectedOp | undefined;
  for (const layer of layers) {
    const settings =
      (layer.policy.ops as Record<string, CommonSettings | undefined>)[op.name] ??
      (op.impliedBy?.(layer.policy) ? {} : undefined);
    if (!settings || settings.enabled === false) continue;
    const enforced = layer.policy.mode === 'enforce' && settings.mode !== 'observe';
    if (enforced) return { op, settings, layer, enforced };
    observed ??= { op, settings, layer, enforced };
  }
  return observed;
}

export function selectOps(ops: readonly Op[], layers: readonly Layer[], world: World): SelectedOp[] {
  const active = layers.filter(isActive);
  const inScope = active.filter(({ policy }) => Object.keys(policy.ops).length > 0 && isInScope(policy, world));
  return ops.map((op) => selectOp(op, op.impliedBy ? active : inScope)).filter((one) => one !== undefined);
}
