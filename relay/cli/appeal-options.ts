// What `exception`, `override` and `report` share.
import { Option } from 'commander';
import { durationMs, durationText } from '../../schema/common.ts';
import { Reason } from '../../schema/exception.ts';
import { UserError } from '../base/errors.ts';
import { allows, type Exemption, howToAppeal } from '../engine/exemptions.ts';
import { isActive, type Layer } from '../engine/layer.ts';
import { milliseconds, parsedBy } from './options.ts';

const USUAL_MS = durationMs('1h');

export const reasonOption = (description: string): Option =>
  new Option('--reason <text>', description).argParser(parsedBy(Reason));

export const forOption = (description: string): Option =>
  new Option('--for <duration>', description).argParser(milliseconds);

/** For how long the rule is to be lifted, and in which layers. If the policies forbid it, the error says what to do instead. */
export function allowanceFor(all: readonly Layer[], id: string, by: Exemption['by'], askedMs: number | undefined) {
  const named = all
    .filter(isActive)
    .flatMap(({ name: layer, policy }) =>
      policy.rules.filter((rule) => rule.id === id).map((rule) => ({ rule, layer })),
    );
  const [first] = named;
  if (!first)
    throw new UserError(`No policy in force has a rule ${id}. \`holdgate rejects\` shows which rule refused.`);
  const lifted = named.filter(({ rule, layer }) => allows(rule, layer, by));
  const maxMs = Math.max(0, ...lifted.map(({ rule }) => durationMs(rule.exceptions?.max ?? '0s')));
  if (maxMs === 0) {
    const otherwise = howToAppeal(first.rule, first.layer) ?? 'If it refused wrongly, run `holdgate report`.';
    throw new UserError(`The ${first.layer} policy allows no ${by} for ${id}. ${otherwise}`);
  }
  const ms = askedMs ?? Math.min(USUAL_MS, maxMs);
  if (ms > maxMs)
    throw new UserError(`The policy lifts ${id} for at most ${durationText(maxMs)}. Give a shorter --for.`);
  const kept = named.find((one) => !lifted.includes(one));
  const caveat = kept && `Another rule ${id}, in the ${kept.layer} policy, allows no ${by} and stays in force.`;
  return { ms, layers: lifted.map(({ layer }) => layer), caveat };
}
