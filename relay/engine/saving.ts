// What cannot be taken back is refused. What can be is copied first, and a lenient policy then lets it through.
import type { OpRunner } from './op-runner.ts';
import type { SelectedOp } from './op-selection.ts';
import type { Violation } from './violation.ts';

const stops = ({ action, suppressed }: Violation): boolean => action !== 'warn' && !suppressed;

/** Has the call's losses saved unless it is sure to be refused. `line` tells the agent of a rule that was lifted. */
export async function saveBeforeCall(
  violations: readonly Violation[],
  selected: readonly SelectedOp[],
  runner: OpRunner,
): Promise<{ after: readonly Violation[]; line?: string }> {
  const saver = selected.find(({ op }) => op.save);
  const stopping = violations.filter(stops);
  if (!saver || stopping.some(({ action, undoable }) => action === 'deny' && !undoable)) return { after: violations };
  const excusing = stopping.flatMap(({ undoable }) => undoable ?? []);
  const saved = await runner.failingOpen(saver, (context) => saver.op.save?.(context, excusing));
  if (!saved || excusing.length === 0) return { after: violations };
  const change: Partial<Violation> =
    saved.problem === undefined
      ? { suppressed: true, lifted: { by: 'undo', id: saved.id } }
      : { detail: saved.problem };
  return {
    after: violations.map((one) => (stops(one) && one.undoable ? { ...one, ...change } : one)),
    line: saved.problem === undefined ? saved.line : undefined,
  };
}
