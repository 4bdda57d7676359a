// Database drivers and the AWS SDK for Python, judged as the SQL or the command that does the same.
import { isWithin } from '../../../base/paths.ts';
import { statementsOf } from '../../sql/statements.ts';
import { hasMark, literal } from '../../value.ts';
import { knownText, textOf } from '../things.ts';
import { argument, type Call, fieldIn, type Handlers } from './call.ts';

const SERVER_DRIVER =
  /^(?:psycopg2?|asyncpg|pymysql|MySQLdb|mysql2?|pyodbc|pg|postgres|mssql|django\.db|@prisma\/client)(?![\w-])/;
const EMBEDDED_DRIVER = /^(?:sqlite3?|aiosqlite|duckdb|better-sqlite3|bun:sqlite)(?![\w-])/;

/** A file whose path is not known is most often a test's own. */
function isScratchDatabase({ made, process }: Call): boolean {
  const path = knownText(made.findLast((thing) => thing.kind === 'text'));
  if (!path || /:memory:|mode=memory/.test(path)) return true;
  const { tempDirs, roots } = process.analysis.world;
  const holds = (folder: string): boolean => isWithin(process.look(path).real, folder);
  return tempDirs.some(holds) && !roots.some(holds);
}

function runsSql(call: Call): undefined {
  const isEmbedded = EMBEDDED_DRIVER.test(call.name);
  if (!isEmbedded && !SERVER_DRIVER.test(call.name)) return;
  const given = argument(call, 0, 'query', 'sql');
  const sql = textOf(fieldIn([given], 'text') ?? given);
  call.machine.spend(sql.length >> 4);
  // An unknown part may be the `WHERE` clause.
  const statements = statementsOf(sql).map((statement) => ({
    ...statement,
    isOnAllRows: statement.isOnAllRows && !hasMark(sql),
    isTemporary: statement.isTemporary || (isEmbedded && isScratchDatabase(call)),
  }));
  if (statements.length === 0) return;
  const { step } = call.process.builder;
  step.sql ??= [];
  for (const statement of statements) step.sql.push(statement);
}

function callsAws({ name, made, process }: Call): undefined {
  const operation = name.slice(name.lastIndexOf('.') + 1).replaceAll('_', '-');
  const service = knownText(fieldIn(made, 'service_name') ?? made.find((thing) => thing.kind === 'text'));
  if (!service || !/^(?:delete|terminate|purge)-/.test(operation)) return;
  const endpoint = fieldIn(made, 'endpoint_url');
  const options = endpoint ? ['--endpoint-url', textOf(endpoint)] : [];
  process.start(['aws', service === 's3' ? 's3api' : service, operation, ...options].map(literal));
}

export const services: Handlers = {
  '*.{execute,executescript,query,exec,unsafe,$executeRawUnsafe}': runsSql,
  '{boto3,boto3.Session()}.client().*': callsAws,
};
