// The syntax tree of PowerShell. Statements have values there, so one type serves for them and for expressions.

export interface Span {
  pos: number;
  end: number;
}

export interface Parameter {
  name: string;
  isSwitch: boolean;
  initial: Node | undefined;
}

export interface Block extends Span {
  type: 'block';
  parameters: Parameter[];
  /** `process` runs once for each item that is piped in. A block without named parts has only an `end`. */
  parts: { name: string; body: Node[] }[];
}

export interface Argument {
  /** `-Path` in both `-Path` and `-Path:x`. */
  flag?: string;
  value?: Node;
  /** Without quotes, so that a native program gets its wildcards expanded. */
  isBare?: boolean;
  /** `@options`, which spreads a table or a list. */
  isSplat?: boolean;
}

export interface Redirect {
  stream: string;
  appends: boolean;
  target: Node;
}

export interface Command extends Span {
  type: 'command';
  /** With `.`, what is called runs in the caller's scope. */
  isSourced: boolean;
  name: Node;
  args: Argument[];
}

export interface Stage extends Span {
  node: Node;
  redirects: Redirect[];
}

interface Member extends Span {
  type: 'member';
  target: Node;
  name: Node;
  /** Undefined for a property. */
  args: Node[] | undefined;
}

export interface Clause {
  /** Undefined for `else` and `default`. */
  test: Node | undefined;
  body: Node[];
}

export type Node =
  | Block
  | Command
  | Member
  | { type: 'text'; text: string }
  | { type: 'number'; text: string }
  | { type: 'template'; parts: Node[] }
  | { type: 'variable'; name: string }
  /** A native program gets `a,b` as one word and `a, b` as two. */
  | { type: 'list'; items: Node[]; isOneWord?: boolean }
  | { type: 'group'; body: Node[]; isArray?: boolean }
  | { type: 'table'; entries: [Node, Node][] }
  | { type: 'type'; name: string }
  | { type: 'cast'; name: string; operand: Node }
  | { type: 'index'; target: Node; index: Node }
  | { type: 'unary'; operator: string; operand: Node }
  | { type: 'binary'; first: Node; rest: [operator: string, operand: Node][] }
  | { type: 'assignment'; target: Node; operator: string; value: Node }
  | ({ type: 'pipeline'; stages: Stage[] } & Span)
  /** Pipelines joined by `&&` or `||`. */
  | { type: 'chain'; first: Node; rest: [operator: string, operand: Node][] }
  | { type: 'if'; clauses: Clause[] }
  | { type: 'switch'; subject: Node; mode: string; clauses: Clause[] }
  | { type: 'foreach'; name: string; items: Node; body: Node[] }
  | { type: 'loop'; start: Node[]; body: Node[] }
  | { type: 'try'; body: Node[]; handlers: Node[][]; last: Node[] }
  | { type: 'function'; name: string; block: Block }
  | { type: 'leave'; keyword: string; value: Node | undefined }
  /** Text that does not parse, or a class or module that is not followed. */
  | ({ type: 'unread'; cause: 'syntax' | 'code' } & Span);
