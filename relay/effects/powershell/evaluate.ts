// Works out the values of PowerShell's expressions, and adds the steps of the commands and calls within them.

import { UNKNOWN } from '../../base/unknown.ts';
import { hasMark, join, literal, NAME, NONE } from '../value.ts';
import { runCommand, runPipeline } from './command.ts';
import { runControl, runStatements } from './control.ts';
import { callMember, construct, readProperty } from './dotnet.ts';
import {
  areKnown,
  asArray,
  assignVariable,
  asText,
  type Items,
  isTrue,
  readVariable,
  type Shell,
  siteOf,
  truth,
  unknownFrom,
} from './item.ts';
import { applyOperator, integer } from './operators.ts';
import { noteOnlyCounted } from './shown.ts';
import type { Node } from './syntax.ts';

function assign(target: Node, items: Items, shell: Shell): void {
  if (target.type === 'variable') assignVariable(target.name, items, shell);
  else if (target.type === 'cast') assign(target.operand, cast(target.name, items), shell);
  else if (target.type === 'list') {
    const isCertain = areKnown(items);
    for (const [index, each] of target.items.entries())
      assign(
        each,
        isCertain ? items.slice(index, index === target.items.length - 1 ? undefined : index + 1) : unknownFrom(items),
        shell,
      );
  } else if (target.type === 'member' || target.type === 'index') {
    const owner = evaluate(target.target, shell);
    const key = asText(evaluate(target.type === 'member' ? target.name : target.index, shell)).text.toLowerCase();
    const [first] = owner;
    if (first?.type === 'file' || target.target.type !== 'variable') return;
    const changed =
      first?.properties && !hasMark(key)
        ? [{ ...first, properties: new Map(first.properties).set(key, items) }]
        : unknownFrom(owner, items);
    assign(target.target, changed, shell);
  }
}

function cast(type: string, items: Items): Items {
  if (/^io\.(?:file|directory)info$/.test(type)) return construct(type, [items]);
  if (type === 'void') return NONE;
  if (type === 'string') return [asText(items)];
  if (type === 'bool') return isTrue(items) === undefined ? unknownFrom() : truth(isTrue(items) === true);
  if (type.endsWith('[]') || type === 'array') return type.startsWith('char') ? unknownFrom(items) : asArray(items);
  return /^(?:char|int|long|double|byte|version|datetime)/.test(type)
    ? [{ text: type === 'char' ? UNKNOWN : NAME, from: asText(items).from }]
    : items;
}

function unary(operator: string, operand: Node, shell: Shell): Items {
  const items = evaluate(operand, shell);
  if (operator === '++' || operator === '--') {
    assign(operand, integer(NAME), shell);
    return NONE;
  }
  if (operator === ',') return asArray(items);
  if (operator === '-join') return [asText(items, '')];
  if (operator === '-' && items[0]?.type === 'int') return integer(`-${items[0].text}`);
  const holds = operator === '!' || operator === '-not' ? isTrue(items) : undefined;
  return holds === undefined ? unknownFrom(items) : truth(!holds);
}

function index(items: Items, key: Items): Items {
  const { text } = asText(key);
  if (items.length === 1 && items[0]?.properties)
    return items[0].properties.get(text.toLowerCase()) ?? unknownFrom(items);
  if (items.length === 1 && !items[0]?.type) return unknownFrom(items);
  // Any of them may be the one that is picked.
  if (!/^-?\d+$/.test(text) || !areKnown(items) || items[0]?.type === 'file')
    return items.map(({ allOf: _, ...item }) => item);
  const item = items.at(Number(text));
  return item ? [item.type === 'element' ? asText([item]) : item] : NONE;
}

function compute(node: Node, shell: Shell): Items {
  const { analysis, source } = shell.context;
  switch (node.type) {
    case 'template': {
      const parts = node.parts.map((part) => evaluate(part, shell));
      const printedBy = parts.flat().find((item) => item.printedBy)?.printedBy;
      return [{ ...join(parts.map((part) => asText(part))), printedBy }];
    }
    case 'list':
      return node.items.flatMap((item) => evaluate(item, shell));
    case 'group': {
      const [only] = node.body;
      const inner = node.body.length === 1 && only?.type === 'pipeline' ? only.stages[0]?.node : undefined;
      const items = runStatements(node.body, shell);
      // In brackets, an assignment has a value.
      if (inner?.type === 'assignment' && inner.target.type === 'variable') return evaluate(inner.target, shell);
      return node.isArray ? asArray(items) : items;
    }
    case 'table': {
      const entries = node.entries.map(
        ([key, value]) => [asText(evaluate(key, shell)).text.toLowerCase(), evaluate(value, shell)] as const,
      );
      return [{ ...literal(UNKNOWN), type: 'table', properties: new Map(entries) }];
    }
    case 'block':
      return [
        {
          ...literal(source.slice(node.pos, node.end)),
          closure: { block: node, source, origin: analysis.origin, file: shell.file },
        },
      ];
    case 'type':
      return [{ ...literal(node.name), type: 'type' }];
    case 'cast':
      return cast(node.name, evaluate(node.operand, shell));
    case 'index':
      return index(evaluate(node.target, shell), evaluate(node.index, shell));
    case 'member': {
      const firstStep = analysis.steps.length;
      const target = evaluate(node.target, shell);
      const name = asText(evaluate(node.name, shell)).text.toLowerCase();
      if (name === 'count' || name === 'length')
        noteOnlyCounted(siteOf(node, shell).text, analysis.steps.slice(firstStep));
      if (!node.args) return readProperty(target, name, shell);
      const args = node.args.map((argument) => evaluate(argument, shell));
      // A list that grows in place is the same as `+=`.
      if (/^(?:add|addrange|push|enqueue)$/.test(name) && node.target.type === 'variable' && !target[0]?.properties)
        assign(node.target, asArray([...target, ...args.flat()]), shell);
      return callMember(target, name, args, siteOf(node, shell), shell);
    }
    case 'unary':
      return unary(node.operator, node.operand, shell);
    case 'binary':
      return node.rest.reduce(
        (left, [operator, operand]) => {
          const result = applyOperator(operator, left, evaluate(operand, shell));
          for (const { text } of result) analysis.spend('expansion', text.length + 1);
          return result;
        },
        evaluate(node.first, shell),
      );
    case 'assignment': {
      let value = evaluate(node.value, shell);
      const operator = node.operator.slice(0, -1);
      // A counter may reach any value, since a loop is not followed to its end.
      if (operator && value[0]?.type === 'int') value = integer(NAME);
      assign(node.target, operator ? applyOperator(operator, evaluate(node.target, shell), value) : value, shell);
      return NONE;
    }
    case 'command':
      return runCommand(node, undefined, shell);
    default:
      return runControl(node, shell);
  }
}

export function evaluate(node: Node, shell: Shell): Items {
  const { analysis } = shell.context;
  analysis.spend('words', 1);
  if (node.type === 'text') return [literal(node.text)];
  if (node.type === 'number') return integer(node.text);
  if (node.type === 'variable') return readVariable(node.name, shell);
  if (node.type === 'pipeline') return runPipeline(node, shell);
  return analysis.nested(() => compute(node, shell));
}
