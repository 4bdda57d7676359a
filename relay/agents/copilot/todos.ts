// Copilot keeps its todo list in a table of the session's database, and older versions in a Markdown checklist.
import { basename, join } from 'node:path';
import { attempt } from '../../base/errors.ts';
import type { AgentTask, ToolOutcome } from '../../engine/event.ts';
import { fileStamp } from '../../host/files.ts';
import { openSqlite } from '../../host/sqlite.ts';

const BUSY_TIMEOUT_MS = 100;

const STATUSES: Readonly<Record<string, AgentTask['status']>> = { in_progress: 'in_progress', done: 'completed' };

/** Gives nothing when the database cannot be read. */
export function savedTodos(copilotHome: string, session: string): ToolOutcome['tasks'] {
  const path = join(copilotHome, 'session-state', basename(session), 'session.db');
  if (!fileStamp(path)) return undefined;
  return attempt(() => {
    const db = openSqlite(path, BUSY_TIMEOUT_MS, { readOnly: true });
    try {
      const rows = db.prepare('SELECT id, title, status FROM todos LIMIT 1000').all();
      const items = rows.map(({ id, title, status }) => ({
        id: String(id),
        title: String(title),
        status: STATUSES[String(status)] ?? 'pending',
      }));
      return { whole: true, items };
    } finally {
      db.close();
    }
  });
}

export const checklist = (text: string): AgentTask[] =>
  [...text.matchAll(/^[ \t]*[-*] \[([ xX])\] (.*\S)/gm)].map(([, mark, title = '']) => ({
    id: title,
    title,
    status: mark === ' ' ? 'pending' : 'completed',
  }));
