import type { CallVerdict, Effects } from '../../schema/activity.ts';
import type { Action, ToolCall } from '../effects/call.ts';
import { isSecretField } from '../effects/redaction/labels.ts';
import { excerpt, MARK, redact } from '../effects/redaction/redact.ts';
import { statementsOf } from '../effects/sql/statements.ts';
import type { Actor } from '../rules/rule-set.ts';
import { type Database, parseStored } from './database.ts';

/** Of a longer command only the start is kept. Backtests skip it, since a cut one would be judged as something else. */
const MAX_COMMAND_LENGTH = 16_000;
const PAGE_SIZE = 100;
const MAX_FIELD_LENGTH = 300;
const CONTENT_FIELDS = new Set([
  'content',
  'old_string',
  'new_string',
  'new_source',
  'file_text',
  'old_str',
  'new_str',
  'oldString',
  'newString',
  'contents',
  'code',
  'newCode',
  'code_edit',
  'explanation',
  'input',
  'patch',
  'prompt',
  'description',
  'instruction',
  'message',
]);

/** What a call was found to do, and its answer. */
export interface Trace {
  repo?: string | undefined;
  /** The folder that the effects' relative paths start from. */
  root?: string | undefined;
  verdict: CallVerdict;
  rules?: string[] | undefined;
  effects: Effects;
}

/** A tool call as it is kept for backtests and `holdgate history`: redacted, with no file's content. It stays on the machine. */
export interface PastCall {
  agent: string;
  /** Absent in calls that 0.1.0 kept. */
  session?: string;
  cwd: string;
  projectDir?: string | undefined;
  actor: Actor;
  call: ToolCall;
  /** Whether it was made in the fleet's scope, so that it counts in the inventory. */
  inScope?: boolean;
  /** Too little of it is kept to judge it again. */
  isPartial?: boolean | undefined;
  /** Absent in calls that 0.1.0 kept. */
  trace?: Trace | undefined;
}

/** Who called which tool, and when they last did. */
export interface ToolUse extends Pick<ToolCall, 'tool' | 'aliases'> {
  agent: string;
  permissionMode: string | null;
  at: number;
}

/** The rows that SQL names are a database's content. Only each statement's first words and its reach are kept. */
function withoutValues(sql: string): string {
  if (sql.length > MAX_COMMAND_LENGTH) return '';
  return statementsOf(sql)
    .filter(({ isTemporary }) => !isTemporary)
    .map(({ words, isOnAllRows }) => `${words.join(' ')}${isOnAllRows ? '' : ' where ?'};`)
    .join('\n');
}

/** A policy's `tools` may map a list of paths or addresses. */
const isListOfPlaces = (name: string, value: unknown): value is string[] =>
  /(?:path|file|url)s$/i.test(name) &&
  Array.isArray(value) &&
  value.length <= PAGE_SIZE &&
  value.every((item) => typeof item === 'string' && item.length <= MAX_FIELD_LENGTH);

const isTooLong = (action: Action): boolean => action.kind === 'shell' && action.command.length > MAX_COMMAND_LENGTH;

/** A secret that the first cut parts from its shape lies far past the second. */
const startOf = (command: string): string => excerpt(command.slice(0, MAX_COMMAND_LENGTH), MAX_FIELD_LENGTH);

function keptAction(action: Action): Action {
  switch (action.kind) {
    case 'shell':
      return {
        ...action,
        command: isTooLong(action) ? startOf(action.command) : redact(action.command),
        folder: action.folder && redact(action.folder),
      };
    case 'run':
      return {
        ...action,
        words: action.words.map((word) => (word.length > MAX_COMMAND_LENGTH ? '' : redact(word))),
        folder: action.folder && redact(action.folder),
      };
    // What is typed into a program may be a bare password, which nothing marks as one.
    case 'typed':
      return { ...action, text: '' };
    case 'sql':
      return { ...action, text: redact(withoutValues(action.text)) };
    case 'fetch':
      return { ...action, url: redact(action.url) };
    case 'search':
      return { ...action, path: redact(action.path), ...(action.glob && { glob: redact(action.glob) }) };
    case 'write':
      return { ...action, path: redact(action.path), content: '' };
    case 'read':
    case 'delete':
      return { ...action, path: redact(action.path) };
  }
}

function keptInput(input: ToolCall['input']): ToolCall['input'] {
  const kept = Object.entries(input).flatMap(([name, value]): [string, unknown][] => {
    if (name.length > MAX_FIELD_LENGTH || CONTENT_FIELDS.has(name) || redact(name) !== name) return [];
    if (isListOfPlaces(name, value)) return [[name, value.map((item) => redact(item))]];
    if (typeof value === 'boolean') return [[name, value]];
    if (typeof value !== 'string' && typeof value !== 'number') return [];
    const text = String(value);
    if (text.length > (name === 'command' ? MAX_COMMAND_LENGTH : MAX_FIELD_LENGTH)) return [];
    // A tool that sets a variable has its name in another field.
    const label = name === 'value' ? (input.name ?? input.key) : name;
    if (typeof label === 'string' && isSecretField(label, text)) return [[name, MARK]];
    // With its name, so that a field called `cookie` is known for what it is.
    const labelled = redact(`${name}: ${text}`);
    if (labelled === `${name}: ${text}`) return [[name, value]];
    return labelled.startsWith(`${name}: `) ? [[name, labelled.slice(name.length + 2)]] : [];
  });
  return Object.fromEntries(kept.slice(0, 32));
}

export class History {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(past: PastCall, now: number): void {
    const { input, actions } = past.call;
    // Codex sends a patch as a `command`.
    const isPatch = actions.some(({ kind }) => kind === 'write' || kind === 'delete');
    const call = {
      ...past.call,
      input: keptInput(isPatch ? { ...input, command: undefined } : input),
      actions: actions.map(keptAction),
    };
    const kept: PastCall = {
      ...past,
      cwd: redact(past.cwd),
      projectDir: past.projectDir && redact(past.projectDir),
      call,
      isPartial: past.isPartial || actions.some(isTooLong) || undefined,
      trace: past.trace && { ...past.trace, root: past.trace.root && redact(past.trace.root) },
    };
    this.#db.run('INSERT INTO history (at, json) VALUES (?, ?)', now, JSON.stringify(kept));
  }

  /** The calls that can be judged again, oldest first. */
  since(time: number): PastCall[] {
    return [...this.walk(time)];
  }

  /** It reads a page at a time, so that a replay in the relay keeps no hook waiting. */
  *walk(time: number): Generator<PastCall> {
    const newest = this.newest();
    for (let after = 0; ; ) {
      const rows = this.#db.all<{ seq: number; json: string }>(
        'SELECT seq, json FROM history WHERE seq > ? AND seq <= ? AND at >= ? ORDER BY seq LIMIT ?',
        after,
        newest,
        time,
        PAGE_SIZE,
      );
      if (rows.length === 0) return;
      for (const { seq, json } of rows) {
        after = seq;
        const past: PastCall = JSON.parse(json);
        if (!past.isPartial) yield past;
      }
    }
  }

  /** Every call from `since` until just before `until`, newest first. */
  *between(since: number, until: number): Generator<{ at: number; past: PastCall }> {
    for (let before = this.newest() + 1; ; ) {
      const rows = this.#db.all<{ seq: number; at: number; json: string }>(
        'SELECT seq, at, json FROM history WHERE seq < ? AND at >= ? AND at < ? ORDER BY seq DESC LIMIT ?',
        before,
        since,
        until,
        PAGE_SIZE,
      );
      if (rows.length === 0) return;
      for (const { seq, at, json } of rows) {
        before = seq;
        yield { at, past: parseStored(json) };
      }
    }
  }

  /** The number of the last call. Numbers start again once every call has been pruned. */
  newest(): number {
    return this.#db.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM history')?.seq ?? 0;
  }

  /** The tools that were called in the fleet's scope after the call numbered `after`, and up to `newest`. */
  usesInScope(after: number): { uses: ToolUse[]; newest: number } {
    const newest = this.newest();
    const rows = this.#db.all<Omit<ToolUse, 'aliases'> & { aliases: string | null }>(
      `SELECT json ->> 'agent' AS agent, json ->> '$.actor.permissionMode' AS permissionMode,
              json ->> '$.call.tool' AS tool, json ->> '$.call.aliases' AS aliases, max(at) AS at
       FROM history WHERE seq > ? AND seq <= ? AND iif(json_valid(json), json ->> 'inScope', 0) GROUP BY 1, 2, 3, 4`,
      after > newest ? 0 : after,
      newest,
    );
    return { uses: rows.map((row) => ({ ...row, aliases: JSON.parse(row.aliases ?? '[]') })), newest };
  }

  mentions(text: string): boolean {
    // A trace also names the files that a glob happened to match.
    const sql = `SELECT 1 FROM history WHERE instr(json, ?1) AND instr(json_remove(json, '$.trace'), ?1) ORDER BY seq DESC`;
    return this.#db.get(sql, redact(text)) !== undefined;
  }

  prune(keep: number, before: number): void {
    this.#db.run('DELETE FROM history WHERE seq <= (SELECT max(seq) FROM history) - ? OR at < ?', keep, before);
  }
}
