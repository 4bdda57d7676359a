import type { World } from '../effects/world.ts';
import { type ActiveLayer, isActive, type Layer } from './layer.ts';
import type { CommonSettings, Op } from './op.ts';
import { isInScope } from './scope.ts';

export interface SelectedOp {
  op: Op;
  settings: CommonSettings;
  layer: ActiveLayer;
  enforced: boolean;
}

/** Each op takes the settings of the highest layer that enforces it, or else of the highest that names it. */
export function selectOps(ops: readonly Op[], layers: readonly Layer[], world: World): SelectedOp[] {
  const inScope = layers
    .filter(isActive)
    .filter(({ policy }) => Object.keys(policy.ops).length > 0 && isInScope(policy, world));

  return ops.flatMap((op) => {
    const named = inScope.flatMap((layer): SelectedOp[] => {
      const settings = (layer.policy.ops as Record<string, CommonSettings | undefined>)[op.name];
      if (!settings || settings.enabled === false) return [];
      return [{ op, settings, layer, enforced: layer.policy.mode === 'enforce' && settings.mode !== 'observe' }];
    });
    return named.find(({ enforced }) => enforced) ?? named[0] ?? [];
  });
}

/** Undefined when the op is off here. */
export const settingsInForce = <Settings>(
  op: Op<Settings>,
  layers: readonly Layer[],
  world: World,
): Settings | undefined => selectOps([op as Op], layers, world)[0]?.settings as Settings | undefined;
