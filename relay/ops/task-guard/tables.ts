import { HOUR_MS } from '../../../schema/time.ts';
import { titleKey } from '../../../schema/title-key.ts';
import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import type { ProjectSession } from '../project.ts';

export const MAX_TITLE_LENGTH = 200;
export const MAX_GOTCHA_LENGTH = 1000;

const TASK_STATUSES = ['pending', 'in_progress', 'review', 'completed', 'dropped'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export interface Task {
  id: number;
  title: string;
  status: TaskStatus;
  /** Files changed after it was offered for review or completed. */
  review_stale: 0 | 1;
  source: 'command' | 'write' | 'agent' | 'plan';
  /** The session that last worked on it. Empty for the person, or for nobody. */
  session: string;
  updated_at: number;
}

/** A task as an agent's own list or a plan has it. */
export interface ListedTask {
  /** Names it within that list. */
  ref: string;
  title?: string | undefined;
  status?: TaskStatus | undefined;
}

const COLUMNS = 'id, title, status, review_stale, source, tasks.session, updated_at';
const IS_OPEN = "status NOT IN ('completed', 'dropped')";
/** How long the person's completed task still stands for sessions that have none. */
const LINGER_MS = HOUR_MS;

/** Each project's task list, and the task that each session works under. */
export class Tasks extends OpTables {
  find(project: string, id: number): Task | undefined {
    return this.db.get(`SELECT ${COLUMNS} FROM tasks WHERE project = ? AND id = ?`, project, id);
  }

  list(project: string, { all = false } = {}): Task[] {
    const sql = `SELECT ${COLUMNS} FROM tasks WHERE project = ? AND (? OR ${IS_OPEN}) ORDER BY id`;
    return this.db.all(sql, project, +all);
  }

  /** The open task of that title. */
  titled(project: string, title: string): number | undefined {
    const sql = `SELECT id FROM tasks WHERE project = ? AND title_key = ? AND ${IS_OPEN}`;
    return this.db.get<{ id: number }>(sql, project, titleKey(title))?.id;
  }

  /** The session's own task, or else the one that the person started. */
  active({ project, session, now }: ProjectSession): Task | undefined {
    return this.db.get(
      `SELECT ${COLUMNS} FROM active_tasks AS active JOIN tasks ON id = task
       WHERE active.project = ?1 AND active.session IN (?2, '') AND status NOT IN ('pending', 'dropped')
         AND (active.session = ?2 OR status != 'completed' OR updated_at > ?3)
       ORDER BY active.session DESC LIMIT 1`,
      ...[project, session, now - LINGER_MS],
    );
  }

  add({ project, session, now }: ProjectSession, title: string, source: Task['source']): number {
    const row = this.db.get<{ id: number }>(
      `INSERT INTO tasks (project, title, title_key, status, source, session, updated_at)
       VALUES (?, ?, ?, 'pending', ?, ?, ?) RETURNING id`,
      ...[project, title, titleKey(title), source, session, now],
    );
    return (row as { id: number }).id;
  }

  /** Starting a task makes it the session's active one. Taking up a finished one makes its review stale. */
  move(who: ProjectSession, id: number, status: TaskStatus): void {
    this.#setStatus(who, id, status);
    if (status === 'in_progress') this.#activate(who, id);
  }

  #setStatus({ session, now }: ProjectSession, id: number, status: TaskStatus): void {
    this.db.run(
      `UPDATE tasks SET status = ?1, updated_at = ?2, session = iif(?3 = '', session, ?3), review_stale = CASE
         WHEN ?1 = 'review' THEN 0 WHEN ?1 = 'in_progress' AND status IN ('review', 'completed') THEN 1
         ELSE review_stale END
       WHERE id = ?4`,
      ...[status, now, session, id],
    );
  }

  #activate({ project, session }: ProjectSession, id: number): void {
    this.db.run('INSERT OR REPLACE INTO active_tasks VALUES (?, ?, ?)', project, session, id);
  }

  /** An agent's own items are the steps of a task that was started by name, and never take its place. */
  #moveListed(who: ProjectSession, id: number, status: TaskStatus): void {
    const { project, session } = who;
    const active = this.active(who);
    this.#setStatus(who, id, status);
    if (status === 'in_progress') {
      const isNamed = active?.status === 'in_progress' && (active.source === 'command' || active.source === 'plan');
      if (!isNamed || this.find(project, id)?.source !== 'agent') this.#activate(who, id);
    } else if (session && active?.id === id) {
      // The lead or a sibling may still be at an item of its own.
      const other = this.db.get<{ id: number }>(
        `SELECT id FROM tasks WHERE project = ? AND session = ? AND status = 'in_progress' AND source != 'write'
         ORDER BY updated_at DESC LIMIT 1`,
        ...[project, session],
      );
      if (other) this.#activate(who, other.id);
    }
  }

  /** Takes in one task of another list. It is added only if neither its ref nor its title is known. */
  absorb(who: ProjectSession, source: 'agent' | 'plan', list: string, { ref, title, status }: ListedTask): boolean {
    const { project, session } = who;
    const known = this.db.get<{ task: number; status: TaskStatus }>(
      'SELECT task, status FROM task_refs WHERE project = ? AND list = ? AND ref = ?',
      ...[project, list, ref],
    );
    const twin = known || title === undefined ? undefined : this.#twin(project, session, list, title);
    const id = known?.task ?? twin ?? (title === undefined ? undefined : this.add(who, title, source));
    if (id === undefined) return false;
    if (known && title !== undefined) {
      this.db.run('UPDATE tasks SET title = ?, title_key = ? WHERE id = ?', title, titleKey(title), id);
    }
    // Move the task only when the other list changed its status, so that a repeated list undoes no local change.
    const before = known?.status ?? 'pending';
    if (status && status !== before) this.#moveListed(who, id, status);
    this.db.run('INSERT OR REPLACE INTO task_refs VALUES (?, ?, ?, ?, ?)', project, list, ref, id, status ?? before);
    return !known && twin === undefined;
  }

  /** Takes in a whole list, and drops the unfinished tasks that only it had and has no more. Returns how many are new. */
  mirror(who: ProjectSession, source: 'agent' | 'plan', list: string, items: readonly ListedTask[]): number {
    const gone = this.db.all<{ task: number }>(
      'DELETE FROM task_refs WHERE project = ? AND list = ? AND ref NOT IN (SELECT value FROM json_each(?)) RETURNING task',
      ...[who.project, list, JSON.stringify(items.map(({ ref }) => ref))],
    );
    for (const { task } of gone) {
      this.db.run(
        `UPDATE tasks SET status = 'dropped', updated_at = ?1
         WHERE id = ?2 AND source = ?3 AND (status = 'pending' OR (status = 'in_progress' AND source = 'agent'))
           AND NOT EXISTS (SELECT 1 FROM task_refs WHERE task = ?2)`,
        ...[who.now, task, source],
      );
    }
    return items.filter((item) => this.absorb(who, source, list, item)).length;
  }

  addGotcha(task: number, text: string): void {
    this.db.run('INSERT OR IGNORE INTO gotchas (task, text) VALUES (?, ?)', task, text);
  }

  gotchas(task: number): string[] {
    const rows = this.db.all<{ text: string }>('SELECT text FROM gotchas WHERE task = ? ORDER BY rowid', task);
    return rows.map(({ text }) => text);
  }

  /** Closed tasks go, and those that an agent made and left. What a person or a plan added stays until it is closed. */
  override prune({ before }: PruneTimes): void {
    const sql = `DELETE FROM tasks WHERE updated_at < ? AND (NOT (${IS_OPEN}) OR source IN ('write', 'agent'))`;
    this.db.run(sql, before);
  }

  /** An open task of that title, unless another session is at it or this list already has it under another ref. */
  #twin(project: string, session: string, list: string, title: string): number | undefined {
    return this.db.get<{ id: number }>(
      `SELECT id FROM tasks WHERE project = ?1 AND title_key = ?2 AND ${IS_OPEN}
         AND (session IN (?3, '') OR source IN ('command', 'plan'))
         AND NOT EXISTS (SELECT 1 FROM task_refs WHERE task = id AND list = ?4)`,
      ...[project, titleKey(title), session, list],
    )?.id;
  }
}
