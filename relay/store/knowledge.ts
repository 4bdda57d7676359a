import type { KnowledgePack } from '../../schema/ops/coordination.ts';
import { type Database, parseStored } from './database.ts';
import type { Holder } from './reservations.ts';

export interface FolderPacks {
  packs: KnowledgePack[];
  /** Why files were skipped. */
  problems: string[];
}

/** Folders of packs as last read, and what each context has been shown. */
export class Knowledge {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Empty for a folder that has no packs. */
  stampOf(folder: string): string {
    return this.#db.get<{ stamp: string }>('SELECT stamp FROM knowledge_folders WHERE folder = ?', folder)?.stamp ?? '';
  }

  packsIn(folder: string): FolderPacks {
    const row = this.#db.get<{ json: string }>('SELECT json FROM knowledge_folders WHERE folder = ?', folder);
    return row ? parseStored(row.json) : { packs: [], problems: [] };
  }

  putFolder(folder: string, stamp: string, packs: FolderPacks, now: number): void {
    const sql = 'INSERT OR REPLACE INTO knowledge_folders VALUES (?, ?, ?, ?)';
    this.#db.run(sql, folder, stamp, now, JSON.stringify(packs));
  }

  wasShown({ session, agent }: Holder, item: string): boolean {
    const sql = 'SELECT 1 FROM knowledge_shown WHERE session = ? AND agent = ? AND item = ?';
    return this.#db.get(sql, session, agent, item) !== undefined;
  }

  /** False when this context already has it. */
  markShown({ session, agent }: Holder, item: string, now: number): boolean {
    return this.#db.run('INSERT OR IGNORE INTO knowledge_shown VALUES (?, ?, ?, ?)', session, agent, item, now) > 0;
  }

  forgetShown({ session, agent }: Holder): void {
    this.#db.run('DELETE FROM knowledge_shown WHERE session = ? AND agent = ?', session, agent);
  }

  prune(before: number): void {
    this.#db.run('DELETE FROM knowledge_shown WHERE at < ?', before);
    this.#db.run('DELETE FROM knowledge_folders WHERE at < ?', before);
  }
}
