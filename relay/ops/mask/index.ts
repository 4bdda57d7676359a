import type { SettingsOf } from '../../../schema/ops.ts';
import type { ToolCall } from '../../effects/call.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import type { Objection, Op, OpContext } from '../../engine/op.ts';
import { masked, placeholdersIn } from './placeholders.ts';
import { projectSecrets } from './secret-files.ts';

type Context = OpContext<SettingsOf<'mask'>>;

const MAX_NAMES = 10;
const MAX_FILE_BYTES = 4 << 20;

const isMcp = ({ tool }: ToolCall): boolean => tool.startsWith('mcp_');

const isEdit = (call: ToolCall): boolean =>
  !isMcp(call) && call.actions.length > 0 && call.actions.every(({ kind }) => kind === 'write');

/** A placeholder does no harm in a search, a plan or a subagent's brief. */
const canWrite = (call: ToolCall): boolean =>
  isMcp(call) || call.actions.some(({ kind }) => kind !== 'read' && kind !== 'search' && kind !== 'fetch');

function refusePlaceholder(call: ToolCall, { steps, world, now }: Context): Objection | undefined {
  const placeholders = canWrite(call) ? placeholdersIn(call.input) : [];
  if (placeholders.length === 0) return undefined;
  const targets = isEdit(call) ? steps().flatMap(({ paths }) => paths) : [];
  const texts = targets.map(({ real }) => world.disk.readText(real, MAX_FILE_BYTES) ?? '');
  // A page about masking has placeholders of its own. With no secret in it, none of them can stand for one.
  const isLiteral = (text: string): boolean =>
    placeholders.every((placeholder) => text.includes(placeholder)) &&
    masked(text, projectSecrets(world, [], now)).names.length === 0;
  if (texts.length > 0 && texts.every(isLiteral)) return undefined;
  return {
    action: 'deny',
    reason: 'This holds a placeholder for a secret that was masked, and would use it in place of the real value.',
    evidence: `A placeholder in a call of ${call.tool}`,
    instead: 'Edit only the text around the secret, copy the file with a command, or name the variable that holds it.',
  };
}

function maskOutput(call: ToolCall, result: ToolOutcome, context: Context): Objection | undefined {
  const { event, world, steps, now, enforced, notify } = context;
  const { replaces } = event.abilities;
  // The response to an edit holds the whole file, of which the model is shown nothing.
  if (replaces === 'response' ? isEdit(call) : !result.output) return undefined;
  const read = steps().flatMap(({ paths }) => paths.filter(({ access }) => access === 'read').map(({ path }) => path));
  const shown = replaces === 'response' ? result.response : result.output;
  const { output, names } = masked(shown, projectSecrets(world, read, now));
  if (names.length === 0) return undefined;

  const list = names.slice(0, MAX_NAMES).join(', ') + (names.length > MAX_NAMES ? ' and more' : '');
  const evidence = `The output of ${call.tool} held these (${list})`;
  if (replaces && enforced) {
    return {
      action: 'warn',
      reason:
        'Secrets in this output were replaced with placeholders. The real values are unchanged where they are kept.',
      evidence,
      instead: 'Never write a placeholder into a file or a command. Name the variable that holds the secret.',
      replacement: output,
    };
  }
  notify(`Holdgate: the output of ${call.tool} showed the model a secret (${list}). Rotate it.`);
  return {
    action: 'warn',
    reason: 'A secret in this output was not masked, and has reached the model. It should be rotated.',
    evidence,
    instead: 'Do not repeat or use the value, and tell the user that it needs to be rotated.',
    isAfterTheFact: true,
  };
}

/** Keeps secrets in a tool's output from the model, and their placeholders out of files. */
export const mask: Op<SettingsOf<'mask'>> = {
  name: 'mask',
  failsClosed: true,
  gate(context) {
    const { event } = context;
    if (event.kind === 'tool_call') return refusePlaceholder(event.call, context);
    return event.kind === 'tool_result' ? maskOutput(event.call, event, context) : undefined;
  },
};
