import type { CompiledPolicy } from '../../../schema/policy.ts';
import { parseStored } from '../../store/database.ts';
import { OpTables } from '../../store/op-tables.ts';

/** Holds the one release that the user was last told of, and its policy. */
export class AnnouncedRelease extends OpTables {
  static override readonly migrations = {
    name: 'session_context',
    steps: [
      `CREATE TABLE announced_release (id INTEGER PRIMARY KEY, release TEXT NOT NULL, json TEXT NOT NULL);
       INSERT INTO announced_release SELECT 1, named.json ->> '$', policy.json FROM facts AS named, facts AS policy
         WHERE named.key = 'announced_release' AND named.json GLOB '"*' AND json_valid(named.json)
           AND policy.key = 'announced_policy';
       DELETE FROM facts WHERE key IN ('announced_release', 'announced_policy');`,
    ],
  };

  release(): string | undefined {
    return this.db.get<{ release: string }>('SELECT release FROM announced_release')?.release;
  }

  policy(): CompiledPolicy | undefined {
    const row = this.db.get<{ json: string }>('SELECT json FROM announced_release');
    return row && parseStored(row.json);
  }

  set(release: string, policy: CompiledPolicy): void {
    this.db.run('INSERT OR REPLACE INTO announced_release VALUES (1, ?, ?)', release, JSON.stringify(policy));
  }

  override forgetFleet(): void {
    this.db.run('DELETE FROM announced_release');
  }
}
