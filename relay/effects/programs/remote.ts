import type { Programs, Row } from './row.ts';

const onHost = (options: string, operands: string): Row => ({ options, operands, runsElsewhere: true });
const givenAs = (options: string): Row => ({ options, runsElsewhere: true });
const likeSsh = onHost('-p= -l= -i= -o= -L= -J= --ssh= --login= --proxy=', 'host line');
const inSubcommand = (path: string, row: Row): Row =>
  path.split(' ').reduceRight((inner, name): Row => ({ subcommands: { [name]: inner } }), row);

/** Programs that run a command on another machine, in a virtual one or in a container that is already running. */
export const remote: Programs = {
  'mosh autossh dbclient': onHost('-p= -l= -i= -o= -M= -L= -R= --ssh= --port= --server=', 'host line'),
  'tsh tailscale': inSubcommand('ssh', likeSsh),
  'pssh parallel-ssh': onHost('-h|--hosts= -H|--host=host -l|--user= -p|--par= -t|--timeout= -o= -e= -O= -x=', 'line'),
  'pdsh clush': onHost('-w= -x= -g= -l= -R= -f= -t= -u=', 'line'),
  ansible: givenAs('-a|--args=shell -m|--module-name= -i|--inventory= -u|--user= -l|--limit= -e|--extra-vars= -f='),
  vagrant: inSubcommand('ssh', givenAs('-c|--command=shell')),
  'lxc incus': inSubcommand('exec', onHost('--env= --cwd= --user= --group= --mode= --project=', 'text command')),
  multipass: inSubcommand('exec', onHost('-d|--working-directory=', 'text command')),
  limactl: inSubcommand('shell', onHost('--workdir= --shell=', 'text command')),
  'minikube colima': inSubcommand('ssh', onHost('-p|--profile= -n|--node=', 'line')),
  'pct crictl': inSubcommand('exec', onHost('', 'text command')),
  'docker-machine': inSubcommand('ssh', onHost('', 'text line')),
  oc: inSubcommand('rsh', onHost('-c|--container= -n|--namespace= --shell=', 'text command')),
  adb: { options: '-s= -t= -H= -P=', ...inSubcommand('shell', onHost('', 'line')) },
  gcloud: inSubcommand(
    'compute ssh',
    onHost('--command=shell --zone= --project= --ssh-flag= --ssh-key-file= --container=', 'text line'),
  ),
  aws: inSubcommand('ecs execute-command', givenAs('--command=shell --cluster= --task= --container=')),
  az: {
    subcommands: {
      container: inSubcommand('exec', givenAs('--exec-command=shell')),
      containerapp: inSubcommand('exec', givenAs('--command=shell')),
      vm: inSubcommand('run-command invoke', givenAs('--scripts=shell')),
    },
  },
  'fly flyctl': inSubcommand('ssh console', givenAs('-C|--command=shell -a|--app= -u|--user=')),
  heroku: inSubcommand('ps:exec', onHost('-a|--app= -d|--dyno=', 'line')),
  railway: inSubcommand('ssh', onHost('-s|--service= -e|--environment= -p|--project=', 'line')),
  doctl: inSubcommand('compute ssh', givenAs('--ssh-command=shell')),
  gh: { subcommands: { 'codespace cs': inSubcommand('ssh', onHost('-c|--codespace= -R|--repo=', 'line')) } },
};
