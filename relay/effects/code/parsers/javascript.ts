// Turns JavaScript and TypeScript into the shared syntax.
import type * as Js from 'acorn';
import {
  ANYTHING,
  block,
  type Entry,
  type FunctionSyntax,
  hideMarks,
  NOTHING,
  named,
  operation,
  type Parsed,
  property,
  type Syntax,
  showMarks,
  valueSyntax,
} from '../syntax.ts';
import { loadAcorn } from './packages.ts';

type Node = Js.AnyNode | null | undefined;

const OPERATORS: Readonly<Record<string, string>> = { '===': '==', '!==': '!=', '&&': 'and', '||': 'or', '!': 'not' };
const EXPORTS = named('exports');

const operatorOf = (spelt: string): string => OPERATORS[spelt] ?? spelt;
const nameOf = (node: Js.Identifier | Js.Literal): string => (node.type === 'Literal' ? `${node.value}` : node.name);
const declare = (target: Syntax, value: Syntax): Syntax => ({ is: 'assign', target, value, declares: 'block' });
const exported = (name: string, value: Syntax): Syntax => ({ is: 'assign', target: property(EXPORTS, name), value });
const importOf = (source: Js.Literal): Syntax => ({ is: 'import', module: `${source.value}`, start: source.start });
const piece = ({ value }: Js.TemplateElement): Syntax => valueSyntax(showMarks(value.cooked ?? value.raw));
const call = ({ start, end }: Js.Node, callee: Syntax, args: Syntax[]): Syntax => ({
  is: 'call',
  callee,
  args,
  keywords: [],
  start,
  end,
});

const keyOf = (key: Js.AnyNode, computed: boolean): Syntax =>
  !computed && (key.type === 'Identifier' || key.type === 'PrivateIdentifier') ? valueSyntax(key.name) : lower(key);

/** Functions and imports are there before the statements above them run. */
function statements(nodes: readonly Js.AnyNode[]): Syntax[] {
  const isHoisted = (node: Node): boolean =>
    node?.type === 'ExportNamedDeclaration' || node?.type === 'ExportDefaultDeclaration'
      ? isHoisted(node.declaration)
      : node?.type === 'FunctionDeclaration' || node?.type === 'ImportDeclaration';
  return [...nodes.filter(isHoisted), ...nodes.filter((node) => !isHoisted(node))].map(lower);
}

function lowerFunction(node: Js.Function, role?: FunctionSyntax['role']): Syntax {
  const body = lower(node.body);
  return {
    is: 'function',
    name: node.id?.name ?? '',
    parameters: node.params.map((parameter) =>
      parameter.type === 'RestElement'
        ? { target: lower(parameter.argument), gathers: 'arguments' }
        : { target: lower(parameter) },
    ),
    body: node.expression ? { is: 'leave', how: 'return', value: body } : body,
    role,
  };
}

function lowerClass({ superClass, body }: Js.Class): Syntax {
  const members = body.body.map((member): Syntax => {
    if (member.type === 'StaticBlock') return block(statements(member.body));
    const key = keyOf(member.key, member.computed);
    if (key.is !== 'value' || (member.type === 'MethodDefinition' && member.kind === 'set')) return NOTHING;
    const isGetter = member.type === 'MethodDefinition' && member.kind === 'get';
    return declare(named(`${key.value}`), isGetter ? lowerFunction(member.value, 'getter') : lower(member.value));
  });
  return { is: 'class', parents: superClass ? [lower(superClass)] : [], body: block(members) };
}

function lowerSwitch({ discriminant, cases }: Js.SwitchStatement): Syntax {
  const subject = named('switch');
  // A case runs on into those after it, up to a break.
  const bodies: Syntax[] = [];
  for (const [index, { consequent }] of [...cases.entries()].reverse())
    bodies[index] = block([...statements(consequent), bodies[index + 1] ?? NOTHING]);
  const chain = cases.reduceRight<Syntax>(
    (no, { test }, index) =>
      test ? { is: 'if', test: operation('==', subject, lower(test)), yes: bodies[index] ?? NOTHING, no } : no,
    bodies[cases.findIndex(({ test }) => !test)] ?? NOTHING,
  );
  return { is: 'block', body: [declare(subject, lower(discriminant)), chain], hasScope: true, endsAtBreak: true };
}

function lowerImport({ source, specifiers }: Js.ImportDeclaration): Syntax {
  const module = importOf(source);
  const bindings = specifiers.map((specifier) => {
    if (specifier.type === 'ImportNamespaceSpecifier') return declare(named(specifier.local.name), module);
    const name = specifier.type === 'ImportSpecifier' ? nameOf(specifier.imported) : 'default';
    return declare(named(specifier.local.name), property(module, name));
  });
  return block([module, ...bindings]);
}

function lowerExport({ declaration, specifiers, source }: Js.ExportNamedDeclaration): Syntax {
  const declared =
    declaration?.type === 'VariableDeclaration' ? declaration.declarations : declaration ? [declaration] : [];
  return block([
    lower(declaration),
    ...declared.map(({ id }) => (id.type === 'Identifier' ? exported(id.name, named(id.name)) : NOTHING)),
    ...specifiers.map(({ local, exported: as }) =>
      exported(nameOf(as), source ? property(importOf(source), nameOf(local)) : named(nameOf(local))),
    ),
  ]);
}

function lower(node: Node): Syntax {
  if (!node) return NOTHING;
  switch (node.type) {
    case 'Literal':
      if (node.regex) return call(node, named('RegExp'), [node.regex.pattern, node.regex.flags].map(valueSyntax));
      if (typeof node.value === 'string') return valueSyntax(showMarks(node.value));
      return node.bigint ? ANYTHING : valueSyntax(node.value as number | boolean | null);
    case 'Identifier':
      return node.name === 'undefined' ? NOTHING : named(node.name);
    case 'ThisExpression':
      return named('this');
    case 'Super':
      return named('super');
    case 'MetaProperty':
      return named(`${node.meta.name}.${node.property.name}`);
    case 'TemplateLiteral':
      return {
        is: 'template',
        parts: node.quasis.flatMap((quasi, at) =>
          quasi.tail ? [piece(quasi)] : [piece(quasi), lower(node.expressions[at])],
        ),
      };
    case 'TaggedTemplateExpression':
      return call(node, lower(node.tag), [
        { is: 'list', items: node.quasi.quasis.map(piece) },
        ...node.quasi.expressions.map(lower),
      ]);
    case 'ArrayExpression':
    case 'ArrayPattern':
      return { is: 'list', items: node.elements.map(lower) };
    case 'ObjectExpression':
    case 'ObjectPattern':
      return {
        is: 'object',
        entries: node.properties.map((item): Entry => {
          if (item.type !== 'Property') return [undefined, lower(item.argument)];
          const value = item.kind === 'get' ? lowerFunction(item.value as Js.Function, 'getter') : lower(item.value);
          return [keyOf(item.key, item.computed), value];
        }),
      };
    case 'SpreadElement':
    case 'RestElement':
      return { is: 'spread', value: lower(node.argument) };
    case 'AssignmentPattern':
      return { is: 'default', target: lower(node.left), value: lower(node.right) };
    case 'MemberExpression':
      return { is: 'member', object: lower(node.object), key: keyOf(node.property, node.computed), isIndex: false };
    case 'CallExpression':
    case 'NewExpression': {
      const callee = node.callee.type === 'Super' ? property(named('super'), 'constructor') : lower(node.callee);
      return call(node, callee, node.arguments.map(lower));
    }
    case 'ImportExpression':
      return call(node, named('import'), [lower(node.source)]);
    case 'ChainExpression':
    case 'ExpressionStatement':
      return lower(node.expression);
    case 'AwaitExpression':
      return lower(node.argument);
    case 'YieldExpression':
      return {
        is: 'yield',
        value: node.delegate ? { is: 'spread', value: lower(node.argument) } : lower(node.argument),
      };
    case 'UnaryExpression':
      return operation(operatorOf(node.operator), lower(node.argument));
    case 'BinaryExpression':
    case 'LogicalExpression':
      return operation(operatorOf(node.operator), lower(node.left), lower(node.right));
    case 'UpdateExpression': {
      const target = lower(node.argument);
      const change: Syntax = {
        is: 'assign',
        target,
        value: operation(node.operator.charAt(0), target, valueSyntax(1)),
      };
      return node.prefix ? change : operation(node.operator === '++' ? '-' : '+', change, valueSyntax(1));
    }
    case 'AssignmentExpression': {
      const [target, value] = [lower(node.left), lower(node.right)];
      const operator = operatorOf(node.operator.slice(0, -1));
      return { is: 'assign', target, value: operator ? operation(operator, target, value) : value };
    }
    case 'SequenceExpression':
      return block(node.expressions.map(lower));
    case 'ConditionalExpression':
    case 'IfStatement':
      return { is: 'if', test: lower(node.test), yes: lower(node.consequent), no: lower(node.alternate) };
    case 'ArrowFunctionExpression':
      return lowerFunction(node, 'plain');
    case 'FunctionExpression':
      return lowerFunction(node);
    case 'FunctionDeclaration':
      return declare(named(node.id?.name ?? 'default'), lowerFunction(node));
    case 'ClassExpression':
      return lowerClass(node);
    case 'ClassDeclaration':
      return declare(named(node.id?.name ?? 'default'), lowerClass(node));
    case 'VariableDeclaration': {
      const declares = node.kind === 'var' ? 'function' : 'block';
      return block(
        node.declarations.map(({ id, init }) => ({ is: 'assign', target: lower(id), value: lower(init), declares })),
      );
    }
    case 'Program':
      return block(statements(node.body));
    case 'BlockStatement':
      return { is: 'block', body: statements(node.body), hasScope: true };
    case 'LabeledStatement':
    case 'WithStatement':
      return lower(node.body);
    case 'ForOfStatement':
    case 'ForInStatement': {
      const target = lower(node.left.type === 'VariableDeclaration' ? node.left.declarations[0]?.id : node.left);
      const source =
        node.type === 'ForInStatement' ? call(node, named('Object.keys'), [lower(node.right)]) : lower(node.right);
      return { is: 'block', body: [{ is: 'each', target, source, body: lower(node.body) }], hasScope: true };
    }
    case 'ForStatement': {
      const test = node.test ? lower(node.test) : ANYTHING;
      const loop: Syntax = { is: 'while', test, body: lower(node.body), step: lower(node.update) };
      return { is: 'block', body: [lower(node.init), loop], hasScope: true };
    }
    case 'WhileStatement':
      return { is: 'while', test: lower(node.test), body: lower(node.body), step: NOTHING };
    case 'DoWhileStatement':
      return { is: 'while', test: ANYTHING, body: lower(node.body), step: lower(node.test) };
    case 'SwitchStatement':
      return lowerSwitch(node);
    case 'TryStatement': {
      const { handler } = node;
      const handlers: Syntax[] = handler
        ? [{ is: 'block', body: [declare(lower(handler.param), ANYTHING), lower(handler.body)], hasScope: true }]
        : [];
      return { is: 'try', body: lower(node.block), handlers, last: lower(node.finalizer) };
    }
    case 'ReturnStatement':
    case 'ThrowStatement':
      return { is: 'leave', how: node.type === 'ReturnStatement' ? 'return' : 'throw', value: lower(node.argument) };
    case 'BreakStatement':
    case 'ContinueStatement':
      // Where a label leads is not followed, so all that comes after it is taken to run.
      return node.label
        ? NOTHING
        : { is: 'leave', how: node.type === 'BreakStatement' ? 'break' : 'continue', value: NOTHING };
    case 'ImportDeclaration':
      return lowerImport(node);
    case 'ExportNamedDeclaration':
      return lowerExport(node);
    case 'ExportDefaultDeclaration':
      return exported('default', lower(node.declaration));
    case 'ExportAllDeclaration':
      return node.exported
        ? exported(nameOf(node.exported), importOf(node.source))
        : call(node, named('Object.assign'), [EXPORTS, importOf(node.source)]);
    default:
      return ANYTHING;
  }
}

function withoutTypes(code: string, mode: 'strip' | 'transform'): string {
  // Node warns that this is experimental, and an agent would show what a hook writes to stderr.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule('node:module').stripTypeScriptTypes(code, { mode });
  } finally {
    process.emitWarning = emitWarning;
  }
}

const OPTIONS: Js.Options = {
  ecmaVersion: 'latest',
  allowReturnOutsideFunction: true,
  allowAwaitOutsideFunction: true,
  allowImportExportEverywhere: true,
};

/** `read<Config>(path)` is JavaScript too, where it compares three values and calls nothing. */
const TYPE_ARGUMENTS = /\w<[\w\s,.[\]|]{1,80}>\(/;

export function parseJavaScript(source: string): Parsed {
  const code = hideMarks(source);
  // The type stripper is slow to load, so it is left until plain JavaScript has failed.
  const plain = () => code;
  const stripped = () => withoutTypes(code, 'strip');
  // Enums and parameter properties have to be rewritten, which moves the lines.
  const rewritten = () => withoutTypes(code, 'transform');
  for (const prepare of TYPE_ARGUMENTS.test(code) ? [stripped, plain, rewritten] : [plain, stripped, rewritten]) {
    let text: string;
    try {
      text = prepare();
    } catch {
      continue;
    }
    for (const sourceType of ['module', 'script'] as const) {
      try {
        const body = lower(loadAcorn().parse(text, { ...OPTIONS, sourceType }));
        return { body, source: prepare === rewritten ? text : source, isWhole: true };
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
      }
    }
  }
  return { body: NOTHING, source, isWhole: false };
}
