import type { Context } from '../analysis.ts';
import { withAppended } from '../drafts.ts';
import { absolute } from '../files.ts';
import { noteOutputDropped } from '../shown-values.ts';
import type { StepBuilder } from '../step-builder.ts';
import { EMPTY, UNKNOWN_VALUE, type Value } from '../value.ts';
import type { Redirection } from './syntax.ts';
import { expandHereDoc, expandText, expandWords } from './words.ts';

export interface Redirects {
  /** The file or the text that replaces stdin. */
  input: { file: Value } | { text: Value } | undefined;
  reads: string[];
  writes: { path: string; keeps: boolean }[];
  /** Heredocs for other descriptors than stdin. */
  texts: string[];
  /** Where stdout goes, if to a file. */
  output: { path: string; appends: boolean; sink?: Value['sink'] } | undefined;
}

const descriptorPath = (number: string | number): string => `/dev/fd/${number}`;

export function expandRedirects(nodes: readonly Redirection[], context: Context): Redirects {
  const redirects: Redirects = { input: undefined, reads: [], writes: [], texts: [], output: undefined };
  for (const node of nodes) {
    const { descriptor, operator } = node;
    const isInput = operator[0] === '<';
    const isStandard = !descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === (isInput ? 0 : 1));
    const { files } = context.analysis;
    // A descriptor that is opened for one command is taken to stay open, as it does after `exec`.
    const opened = !isStandard && descriptor?.type === 'FileDescriptor' ? descriptorPath(descriptor.value) : undefined;
    if (node.type !== 'Redirect') {
      const text =
        node.type === 'HereDoc' ? expandHereDoc(node, context) : node.target && expandText(node.target, context);
      if (text && opened) files.noteContent(opened, text);
      if (text && isStandard) redirects.input = { text };
      else if (text) redirects.texts.push(text.text);
      continue;
    }
    for (const file of node.target ? expandWords([node.target], context) : []) {
      const isDescriptor = operator === '<&' || (operator === '>&' && (!isStandard || /^\d*-?$/.test(file.text)));
      if (isDescriptor) {
        const path = descriptorPath(file.text.replace(/-$/, ''));
        const content = files.content(path);
        const [target] = files.facts.get(`writes ${path}`);
        if (isInput && opened && content) files.noteContent(opened, content);
        else if (isInput && isStandard && content) redirects.input = { text: content };
        else if (!isInput && isStandard && target) redirects.output = { path: target, appends: true };
        continue;
      }
      const path = absolute(file.text, context.scope.cwd);
      if (opened && isInput) files.noteContent(opened, file.stream ?? files.content(path) ?? UNKNOWN_VALUE);
      else if (opened && !/\/[12]$/.test(opened)) files.facts.set(`writes ${opened}`, path);
      if (isInput) redirects.reads.push(file.text);
      if (operator !== '<') redirects.writes.push({ path: file.text, keeps: /^<>|>>/.test(operator.replace('&', '')) });
      if (isStandard && isInput) redirects.input = { file };
      else if (isStandard) redirects.output = { path: file.text, appends: operator.endsWith('>>'), sink: file.sink };
    }
  }
  return redirects;
}

/** Gives the step the redirects' effects, does its work with stdin in place, and returns what is left of its output. */
export function withRedirects(
  { input, reads, writes, texts, output }: Redirects,
  builder: StepBuilder,
  context: Context,
  work: (context: Context) => Value,
): Value {
  for (const path of reads) builder.read(path);
  for (const { path, keeps } of writes) builder[keeps ? 'amend' : 'write'](path);
  for (const text of texts) builder.give(text);
  const stdin = !input ? context.stdin : 'text' in input ? input.text : builder.contentOf(input.file, context.stdin);
  const target = output && output.path !== '/dev/null' ? builder.look(output.path).real : undefined;
  const isDiverted = output !== undefined && !/^\/dev\/(?:stdout|stderr|tty)$/.test(output.path);
  const printed = work({ ...context, stdin, captured: isDiverted || context.captured });
  if (output?.path === '/dev/null') noteOutputDropped(builder.step);
  if (!output || output.path === '/dev/stdout') return printed;
  output.sink?.(printed);
  if (target) {
    builder.give(printed.text);
    builder.save(target, output.appends ? withAppended(builder, target, printed) : printed);
  }
  return EMPTY;
}
