// How much of a rule `exception request` and `override` ask to lift.
import { type Command, Option } from 'commander';
import type { Target } from '../../schema/exception.ts';
import { UserError } from '../base/errors.ts';
import { quoted } from '../base/text.ts';
import { isActive } from '../engine/layer.ts';
import type { Home } from '../host/home.ts';
import type { Layers } from '../policy/layers.ts';
import { recentlyRefused } from '../policy/refused-targets.ts';
import { keyedTargets } from '../policy/target-keys.ts';

export interface ExtentFlags {
  refusal?: string;
  wholeRule?: boolean;
}

/** Both are undefined for the whole rule. */
interface Extent {
  only?: Target[];
  /** The same targets, without the texts that must stay on this device. */
  forFleet?: Target[];
}

export const withExtentOptions = (command: Command): Command =>
  command
    .option('--refusal <id>', "cover only what this refusal was about (default: the rule's latest, within a day)")
    .addOption(new Option('--whole-rule', 'cover every host, path and command').conflicts('refusal'));

export function extentFor(home: Home, { fleet }: Layers, rule: string, { refusal, wholeRule }: ExtentFlags): Extent {
  if (wholeRule) return {};
  const id = refusal?.trim().toLowerCase();
  const refused = recentlyRefused(home, rule, Date.now()).find((one) => id === undefined || one.id === id);
  if (!refused && id === undefined) return {};
  if (!refused) {
    throw new UserError(
      `This machine has no refusal ${quoted(id ?? '')} by ${rule} from the last day. Make the call again, or add --whole-rule.`,
    );
  }
  if (refused.targets.length === 0) {
    throw new UserError(
      `What ${rule} refused cannot be named exactly. Make the call again with its values spelt out, or add --whole-rule.`,
    );
  }
  const only = keyedTargets(home, refused.targets);
  const mayBeNamed = refused.shared && fleet && isActive(fleet) && fleet.policy.privacy?.evidence !== false;
  return { only, forFleet: mayBeNamed ? only : only.map((target) => ({ ...target, text: null })) };
}
