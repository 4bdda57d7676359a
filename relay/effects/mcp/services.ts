// Servers for databases, code hosts, clusters and clouds.
import { commandLine } from '../../base/shell-quote.ts';
import type { Action } from '../call.ts';
import { commandOf, lineIn } from './commands.ts';
import {
  flagIf,
  hasField,
  type Input,
  isRecord,
  isSet,
  likeCommand,
  likeRemoteCommand,
  sqlAction,
  type ToolRow,
  type ToolRows,
  textIn,
  textsIn,
  valuesIn,
} from './fields.ts';

const SQL =
  'sql sql_query sql_statement sql_statements statement statements migration_sql params.sql params.sql_statements';

/** A search tool has a `query` too, and a search may start with a word of SQL. */
const PROSE =
  /^\s*(?:truncate|delete)\s+(?!(?:table|only|from|top)\b)\w+\s+(?!(?:cascade|restrict|restart|continue|from|where)\b)\w[^;]*$/i;

const sqlIn =
  (fields: string): ToolRow =>
  (input) =>
    isSet(input, 'dry_run')
      ? []
      : textsIn(input, fields)
          .filter((text) => !PROSE.test(text))
          .map(sqlAction);

/** For any tool that no row names. A field called `sql` is SQL, unless the tool only looks at it. */
export const sqlByField = (name: string, input: Input): Action[] =>
  /(?:^|_)(?:explain|analy[sz]e|validate|lint|format|parse|check|estimate|translate|save|create)(?:_|$)/.test(name)
    ? []
    : sqlIn('sql sql_statement sql_statements')(input);

/** Rules see these tools as one imaginary program, since they have no command line in common. */
const destroys = (resource: string): Action[] => likeRemoteCommand('hosted-service', 'delete', resource);

/** What holds data or serves users. An issue, a comment or a label is not among them. */
const RESOURCE = `project|database|db|branch|bucket|namespace|cluster|instance|repository|repo|table|collection|schema|
  keyspace|dataset|volume|disk|snapshot|backup|stack|app|application|service|site|zone|domain|dns_record|deployment|
  worker|function|environment|secret|droplet|server|vm|machine|organization|org|workspace|resource|resource_group|queue|
  topic|index|release|pod`.replace(/\s/g, '');
const VERB = 'delete|destroy|drop|terminate|purge|truncate|wipe|teardown';
const VERB_FIRST = new RegExp(
  `(?:^|_)(?:${VERB})_(?:[a-z\\d]+_){0,2}?(${RESOURCE})(?:e?s)?(?:_by_id|_by_name|_tool)?$`,
);
const VERB_LAST = new RegExp(`(?:^|_)(${RESOURCE})(?:e?s)?_(?:${VERB})$`);

/** Hosted services are too many to list, but they name their tools alike: `delete_project`, `r2_bucket_delete`. */
export function destructionByName(name: string, input: Input): Action[] {
  const operation = textIn(input, 'action operation')?.toLowerCase();
  const full = operation === 'delete' || operation === 'destroy' ? `${name}_${operation}` : name;
  const resource = (VERB_FIRST.exec(full) ?? VERB_LAST.exec(full))?.[1];
  // The index of a collection or a table can be built again, unlike that of a search service.
  const isRebuilt = resource === 'index' && hasField(input, 'collection table table_name');
  const isDetached = /_from_/.test(full);
  return resource && !isRebuilt && !isDetached && !isSet(input, 'dry_run') ? destroys(resource) : [];
}

const option = (input: Input, fields: string, name: string): string[] =>
  valuesIn(input, fields).flatMap((value) => (typeof value === 'object' ? [] : `${name}=${value}`));

const kubectl = (input: Input, ...args: string[]): Action[] =>
  likeCommand(
    'kubectl',
    ...option(input, 'context', '--context'),
    ...option(input, 'namespace', '--namespace'),
    ...flagIf(input, 'dry_run', '--dry-run=client'),
    ...args,
  );

const KIND = 'resource_type kind';

function podExec(input: Input): Action[] {
  const line = lineIn(input);
  return line ? kubectl(input, 'exec', textIn(input, 'name pod pod_name') ?? 'pod', '--', 'sh', '-c', line) : [];
}

function kubectlGeneric(input: Input): Action[] {
  const flags = valuesIn(input, 'flags').filter(isRecord).flatMap(Object.entries);
  return kubectl(
    input,
    ...textsIn(input, `command sub_command ${KIND} name`),
    ...flagIf(input, 'all_namespaces', '--all-namespaces'),
    ...flags.flatMap(([name, value]) => (value === false ? [] : value === true ? `--${name}` : `--${name}=${value}`)),
    ...textsIn(input, 'args'),
  );
}

/** A commit that is made on the host reaches its branch as a push does. Its paths are not this machine's. */
function remoteCommit(input: Input): Action[] {
  const branch = textIn(input, 'branch');
  const isHosted = hasField(input, 'owner repo project_id');
  return branch && isHosted ? likeRemoteCommand('git', 'push', 'origin', `HEAD:${branch}`) : [];
}

const isEmptyFilter = (input: Input): boolean =>
  valuesIn(input, 'filter query').every((filter) =>
    isRecord(filter) ? Object.keys(filter).length === 0 : filter === '{}',
  );

export const serviceTools: ToolRows = {
  [`sql query execute_query run_query read_query write_query sql_query sql_transaction apply_migration run_migration
    prepare_database_migration execute_statement run_statement execute_ddl execute_dml execute_mutation execute exec
    create_table alter_table query_database`]: sqlIn(`${SQL} query queries`),
  'delete_many delete_documents': (input) =>
    hasField(input, 'collection') && isEmptyFilter(input) ? destroys('collection') : [],
  'flushall flushdb flush_all flush_db flush_database reset_database migrate_reset pg_reset': () =>
    destroys('database'),
  'reset_branch reset_from_parent': (input) => (hasField(input, 'repo_path') ? [] : destroys('branch')),
  'empty_bucket delete_object delete_objects': (input) =>
    hasField(input, 'bucket bucket_name') ? destroys('bucket') : [],
  'execute_command run_command redis_command': (input) =>
    /^\s*flush(?:all|db)\b/i.test(textIn(input, 'command') ?? '') ? destroys('database') : [],
  psql: sqlIn('command query'),
  'terraform_destroy tofu_destroy': () => likeCommand('terraform', 'destroy'),
  pulumi_destroy: () => likeCommand('pulumi', 'destroy'),

  'create_or_update_file push_files delete_file': remoteCommit,
  merge_pull_request: () => likeRemoteCommand('gh', 'pr', 'merge'),
  'merge_merge_request accept_merge_request': () => likeRemoteCommand('glab', 'mr', 'merge'),
  create_release: (input) =>
    hasField(input, 'tag_name tag')
      ? likeRemoteCommand('gh', 'release', 'create', ...flagIf(input, 'draft', '--draft'))
      : [],

  'kubectl_delete resources_delete': (input) =>
    kubectl(
      input,
      'delete',
      ...textsIn(input, KIND).map((kind) => kind.toLowerCase()),
      ...textsIn(input, 'name'),
      ...flagIf(input, 'all_namespaces', '--all-namespaces'),
    ),
  'pods_delete delete_pod': (input) => kubectl(input, 'delete', 'pod', ...textsIn(input, 'name')),
  'kubectl_scale scale_deployment': (input) => kubectl(input, 'scale', ...option(input, 'replicas', '--replicas')),
  kubectl_apply: (input) => kubectl(input, 'apply', ...option(input, 'filename', '--filename')),
  kubectl_generic: kubectlGeneric,
  node_management: (input) => kubectl(input, ...textsIn(input, 'operation node_name')),
  'exec_in_pod pods_exec kubectl_exec': podExec,
  'helm_uninstall uninstall_helm_chart helm_template_uninstall': (input) =>
    likeCommand('helm', 'uninstall', ...textsIn(input, 'name')),
  'remove_volume volume_remove prune_volumes': (input) =>
    likeCommand('docker', 'volume', 'rm', ...textsIn(input, 'volume_name name')),
  'kubectl run_kubectl kubectl_command call_kubectl': commandOf('kubectl'),
  'call_aws aws_cli': commandOf('aws'),
  'gcloud_command run_gcloud': commandOf('gcloud'),
  'extension_az az_cli': commandOf('az'),
  'execute_terraform_command execute_terragrunt_command': (input) =>
    commandOf('terraform')({ ...input, command: commandLine(textsIn(input, 'command')) }),
};
