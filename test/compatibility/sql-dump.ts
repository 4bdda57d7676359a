// A database as text, which can be reviewed, and loaded into D1 as well as SQLite.
import { DatabaseSync } from 'node:sqlite';

const SEPARATOR = ';\n--\n';

export const statementsOf = (dump: string) => dump.split(SEPARATOR).filter(Boolean);

export function dump(file: string): string {
  using db = new DatabaseSync(file, { readOnly: true });
  const column = (query: string) =>
    db
      .prepare(query)
      .all()
      .map((row) => Object.values(row)[0]);
  // The shadows of a full-text index come with it, and its triggers fill them.
  const schema = column(`select sql from sqlite_schema where sql is not null and name not glob 'sqlite_*'
    and name not glob '_cf_*' and name not in (select name from pragma_table_list where type = 'shadow') order by rowid`);
  const tables = column(`select name from sqlite_schema join pragma_table_list list using (name)
    where list.type = 'table' and name not glob '_cf_*' order by name = 'sqlite_sequence', sqlite_schema.rowid`);
  const rows = tables.flatMap((table) => {
    const values = column(`select name from pragma_table_info('${table}')`).map((name) => `quote("${name}")`);
    const inserts = column(
      `select 'INSERT INTO "${table}" VALUES (' || ${values.join(" || ', ' || ")} || ')' from "${table}"`,
    );
    return table === 'sqlite_sequence' ? ['DELETE FROM sqlite_sequence', ...inserts] : inserts;
  });
  const [version] = column('pragma user_version');
  return [...schema, ...rows, ...(version ? [`PRAGMA user_version = ${version}`] : []), ''].join(SEPARATOR);
}

export function restore(file: string, text: string) {
  using db = new DatabaseSync(file);
  db.exec(`BEGIN; ${text} COMMIT`);
}
