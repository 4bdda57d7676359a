import type { Programs, Row } from './row.ts';

const common = `-e|--env= --env-file= -u|--user= -w|--workdir= -v|--volume= -p|--publish= -l|--label= --name= --entrypoint=
  --pull= --cap-add= --cap-drop= -i|--interactive -t|--tty -d|--detach --rm`;

const run: Row = {
  options: `${common} -h|--hostname= -m|--memory= -a|--attach= -c|--cpu-shares= --mount= --network|--net= --network-alias=
    --platform= --restart= --add-host= --device= --dns= --cpus= --cpuset-cpus= --gpus= --ipc= --pid= --userns= --uts= --link=
    --log-driver= --log-opt= --security-opt= --shm-size= --tmpfs= --ulimit= --volumes-from= --expose= --group-add= --ip=
    --health-cmd= --health-interval= --health-retries= --health-timeout= --health-start-period= --stop-signal= --stop-timeout=
    --sysctl= --runtime= --cidfile= --memory-swap= --pids-limit= --cgroupns= --label-file= --pod=`,
  operands: 'text command',
  runsElsewhere: true,
};

const compose: Row = {
  subcommands: { run: { options: `${common} -T|--no-tty`, operands: 'text command', runsElsewhere: true } },
};

const build: Row = {
  options: `-t|--tag= -f|--file= -o|--output= --build-arg= --build-context= --label= --annotation= --target= --platform=
    --cache-from= --cache-to= --secret= --ssh= --network= --progress= --builder= --add-host= --iidfile= --push`,
};

const create: Row = { options: run.options };

/** The subcommands that start a container or build an image: enough to tell the image and the command from options. */
export const containers: Programs = {
  'docker podman nerdctl finch': {
    subcommands: {
      run,
      create,
      build,
      compose,
      buildx: { subcommands: { build } },
      container: { subcommands: { run, create } },
      login: { options: '-u|--username=' },
    },
  },
  'docker-compose podman-compose': compose,
  'kubectl oc': {
    subcommands: {
      'run debug': {
        options:
          '--image= --restart= --env= --labels= --port= --overrides= --target= -c|--container= -i|--stdin -t|--tty',
        operands: 'text command',
        runsElsewhere: true,
      },
    },
  },
};
