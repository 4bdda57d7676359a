// How the `tools` of several policies combine. A lower layer's mapping only ever adds to what a higher layer sees.
import { joinSteps, mappedSteps } from '../effects/mcp/mapped.ts';
import type { Step } from '../effects/step.ts';
import { type ActiveLayer, isActive } from './layer.ts';
import type { Situation } from './op.ts';

type CallSituation = Pick<Situation, 'event' | 'world' | 'layers' | 'steps'>;

/** Any clone could otherwise turn a tool's text into evidence, which another layer would upload. */
const isShared = (layer: ActiveLayer): boolean => !('trusted' in layer) || layer.trusted === true;

/** The steps that a layer's rules judge. With no layer, they are those that ops see. */
export function stepsSeenBy(
  layer: ActiveLayer | undefined,
  { event, world, layers, steps }: CallSituation,
): readonly Step[] {
  const active = layers.filter(isActive);
  if (!('call' in event) || !active.some(({ policy }) => policy.tools)) return steps();
  const mappedBy = (some: ActiveLayer[]): Step[] =>
    some
      .filter((one) => one === layer || isShared(one))
      .flatMap((one) => mappedSteps(event.call, world, one.policy.tools));
  const end = layer ? active.indexOf(layer) + 1 : 0;
  return [...joinSteps(event.call, steps(), mappedBy(active.slice(0, end))), ...mappedBy(active.slice(end))];
}
