import type { Programs, Row } from './row.ts';

const client = (options: string): Row => ({ options, special: 'database' });

const embedded = (options: string): Row => ({
  ...client(`-cmd= -init=read -separator= -newline= -nullvalue= ${options}`),
  singleDash: true,
  operands: 'read text...',
});

const clickhouse = client('-q|--query= --queries-file=read -d|--database= -h|--host= -u|--user= --password=secret');

/** Clients of SQL databases. ../sql/clients.ts says which of their options hold SQL. */
export const databases: Programs = {
  'psql pgcli': client(`-c|--command= -f|--file=read -o|--output=write -L|--log-file=write -d|--dbname= -h|--host=
    -p|--port= -U|--username= -v|--set|--variable= -F|--field-separator= -P|--pset= -R|--record-separator=`),
  'mysql mariadb mycli': client(`-e|--execute= --init-command= -D|--database= -h|--host= -P|--port= -u|--user=
    -S|--socket= -p|--password=?secret --tee=write`),
  mysqlsh: client('-e|--execute= -f|--file=read'),
  'sqlite3 sqlite': embedded('-vfs= -maxsize= -mmap='),
  duckdb: embedded('-c|-s= -f=read'),
  sqlcmd: client('-Q|--query= -q|--initial-query= -i|--input-file=read -o|--output-file=write -S= -d= -U= -v= -s= -h='),
  'clickhouse-client': clickhouse,
  clickhouse: { subcommands: { client: clickhouse } },
  cockroach: { subcommands: { sql: client('-e|--execute= -f|--file=read -d|--database= --host= --url= -u|--user=') } },
  cqlsh: client('-e|--execute= -f|--file=read -k|--keyspace='),
  snowsql: client('-q|--query= -f|--filename=read -a|--accountname= -d|--dbname= -o|--option= -c|--connection='),
  snow: { subcommands: { sql: client('-q|--query= -f|--filename=read -c|--connection=') } },
  bq: {
    subcommands: {
      query: { ...client('--format= --location= --project_id= -n|--max_rows= --parameter='), dryRun: '--dry_run' },
    },
  },
  wrangler: { subcommands: { d1: { subcommands: { execute: client('--command= --file=read -e|--env=') } } } },
  turso: { subcommands: { db: { subcommands: { shell: client('--instance= --location=') } } } },
};
