import type { Programs, Row } from './row.ts';

const exec: Row = {
  options: '-e|--env= --env-file= -u|--user= -w|--workdir= --index= -i|--interactive -t|--tty -T|--no-tty -d|--detach',
  operands: 'text command',
  runsElsewhere: true,
};

const composeRun: Row = {
  ...exec,
  options: `${exec.options} --rm --no-deps --build -P|--service-ports --remove-orphans --name= --entrypoint= --pull=
    -v|--volume= -p|--publish= -l|--label=`,
};

const compose: Row = {
  options: '-f|--file= -p|--project-name= --profile= --env-file= --project-directory=',
  subcommands: { exec, run: composeRun, down: { options: '-v|--volumes -t|--timeout= --rmi= --remove-orphans' } },
};

/** One side is a bucket, a container or a pod. */
const remoteCopy: Row = { operands: 'copy... target', recursive: '-r --recursive', remote: true };

/** The same for a whole folder. */
const remoteSync: Row = { ...remoteCopy, recursive: true };

const s3Transfer: Row = {
  options: '--exclude= --include= --acl= --content-type= --cache-control= --storage-class= --sse=',
  dryRun: '--dryrun',
};

const azureUploads: Row = {
  subcommands: {
    upload: { options: '-f|--file=read --source=read' },
    'upload-batch': { options: '-s|--source=read --pattern=', recursive: true, dryRun: '--dryrun' },
  },
};

const pruning: Row = { options: '-a|--all -f|--force --volumes --filter=' };

const terraform: Row = {
  singleDash: true,
  help: '--help -help -h',
  options: '-chdir= -auto-approve -destroy -var= -var-file= -target= -out=write -help',
};

/** Clusters, clouds, containers and databases: enough to tell their subcommands from their options' values. */
export const infrastructure: Programs = {
  'kubectl oc': {
    help: '--help -h',
    options: `-n|--namespace= --context= --cluster= --user= --kubeconfig= -s|--server= --as= -l|--selector= -o|--output=
      -A|--all-namespaces --all --dry-run=? --force --grace-period= --timeout= --replicas= --prune -h|--help`,
    subcommands: {
      apply: { options: '-f|--filename= -k|--kustomize=' },
      exec: { ...exec, options: '-c|--container= -i|--stdin -t|--tty' },
      cp: { ...remoteCopy, options: '-c|--container=' },
      delete: { options: '-f|--filename= -k|--kustomize=' },
    },
  },
  helm: {
    help: '--help -h',
    options: '-n|--namespace= --kube-context= --kubeconfig= -f|--values= --set= --dry-run=?',
    subcommands: { 'uninstall delete del un': {}, 'list ls': {} },
  },
  'terraform tofu terragrunt': terraform,
  pulumi: { help: '--help -h', options: '-y|--yes -f|--skip-preview -s|--stack= -C|--cwd=cwd --preview-only' },
  aws: {
    options:
      '--profile= --region= --output= --query= --endpoint-url= --no-cli-pager --debug --recursive --dryrun --delete',
    subcommands: {
      s3: {
        subcommands: {
          cp: { ...remoteCopy, ...s3Transfer },
          mv: { ...remoteCopy, ...s3Transfer },
          sync: { ...remoteSync, ...s3Transfer },
        },
      },
    },
  },
  gcloud: {
    help: '--help -h',
    options: '--project= --account= --configuration= --zone= --region= --format= --filter= -q|--quiet',
    subcommands: {
      storage: {
        subcommands: {
          cp: remoteCopy,
          mv: remoteSync,
          rsync: { ...remoteSync, options: '-x|--exclude=', dryRun: '--dry-run' },
        },
      },
      compute: { subcommands: { scp: { ...remoteCopy, options: '--recurse', recursive: '--recurse' } } },
    },
  },
  gsutil: {
    options: '-m -q -o= -u= -h= -r|-R',
    subcommands: { cp: remoteCopy, mv: remoteSync, rsync: { ...remoteSync, options: '-d -n -c -x=', dryRun: '-n' } },
  },
  azcopy: {
    options: '--recursive=? --dry-run=? --delete-destination= --exclude-pattern= --exclude-path= --include-pattern=',
    dryRun: '--dry-run',
    subcommands: { copy: remoteCopy, cp: remoteCopy, sync: remoteSync },
  },
  rclone: {
    options: `-n|--dry-run -P|--progress -v|--verbose --config= --exclude= --exclude-from= --include= -f|--filter=
      --transfers= --checkers= --bwlimit= --backup-dir= --min-age= --max-age= --log-level= --log-file=write`,
    dryRun: '-n',
    subcommands: {
      ...Object.fromEntries(['copy', 'copyto', 'sync', 'move', 'moveto'].map((name) => [name, remoteSync])),
      rcat: { operands: 'target', remote: true },
    },
  },
  s3cmd: {
    options: '-n|--dry-run -r|--recursive -c|--config= --exclude= --include=',
    dryRun: '-n',
    subcommands: { put: remoteCopy, sync: remoteSync },
  },
  az: {
    help: '--help -h',
    options: '-n|--name= -g|--resource-group= --subscription= -o|--output= --query= -y|--yes -h|--help',
    subcommands: {
      rest: { options: '-m|--method= -u|--url|--uri= -b|--body=upload' },
      storage: { subcommands: { blob: azureUploads, file: azureUploads } },
    },
  },
  'docker podman nerdctl': {
    options: '--context= -H|--host= --config= --log-level=',
    subcommands: {
      compose,
      exec,
      cp: remoteCopy,
      container: { subcommands: { exec, prune: pruning } },
      image: { subcommands: { prune: pruning } },
      system: { subcommands: { prune: pruning } },
      volume: { subcommands: { prune: pruning, 'rm remove': { options: '-f|--force' } } },
    },
  },
  'docker-compose podman-compose': compose,
  heroku: {
    subcommands: {
      run: {
        options: '-a|--app= -r|--remote= -e|--env= -s|--size= -x|--exit-code',
        operands: 'line',
        runsElsewhere: true,
      },
    },
  },
  railway: { subcommands: { run: { options: '-s|--service= -e|--environment=', operands: 'command' } } },
  pg_restore: { options: '-c|--clean -d|--dbname= -f|--file=write -h|--host= -p|--port= -U|--username= -j|--jobs=' },
};
