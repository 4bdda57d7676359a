// Which programs' output reaches the agent. A token that is printed is sent to the model, and one that is handed on is not.
import type { Running } from './invoke.ts';
import { shownBy } from './shown-values.ts';
import type { Step } from './step.ts';

/** How far back the steps that feed a program are looked for. */
const MOST_STEPS = 64;

const filter =
  /^(?:cat|tee|head|tail|less|more|sort|uniq|tr|cut|sed|awk|[ef]?grep|rg|jq|yq|base64|xxd|od|rev|fold|column|xargs|echo|printf)$/;

/** Whether what a program is given comes out of it again, as opposed to a count, a list of names or a short prefix. */
function passesOn(step: Step): boolean {
  if (!step.run || !filter.test(step.run.program) || shownBy(step)) return false;
  const { program, options, operands } = step.run;
  if (program === 'sed') return !operands.some((script) => /^s\/\.\/.\/g$|\*\*\*|redacted/i.test(script));
  if (program === 'jq' || program === 'yq') return !/\b(?:keys|length|has)\b|\.metadata\b/.test(operands[0] ?? '');
  if (program === 'xargs') return operands.length === 0;
  const prefix = program === 'head' || program === 'cut' ? options.get('-c')?.[0] : undefined;
  return prefix === undefined || !/^(?:1?-)?1?\d$/.test(prefix);
}

/** The latest step before this one for each of these programs, the nearest first. */
export function feedersOf({ builder, context }: Running, programs: readonly string[]): Step[] {
  const { steps } = context.analysis;
  const sought = new Set(programs);
  const feeders: Step[] = [];
  const end = sought.size > 0 ? steps.lastIndexOf(builder.step) : 0;
  for (let at = end - 1; at >= Math.max(0, end - MOST_STEPS) && sought.size > 0; at--) {
    const step = steps[at] as Step;
    if (step.run && sought.delete(step.run.program)) feeders.push(step);
  }
  return feeders;
}

/** Marks a program whose output is neither captured nor thrown away, and those whose output it passes on. */
export function markShown(running: Running): void {
  const { run, args, builder, context } = running;
  run.isShown = true;
  const printsArguments = run.program === 'echo' || run.program === 'printf';
  for (const { from } of printsArguments ? args : [context.stdin]) {
    if (from.length === 0 || !passesOn(builder.step)) continue;
    for (const feeder of feedersOf(running, from)) {
      if (!feeder.run) continue;
      feeder.run.isShown = true;
      if (!passesOn(feeder)) break;
    }
  }
}
