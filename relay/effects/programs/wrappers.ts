import type { Programs, Row } from './row.ts';

const inTmux: Row = { options: '-s= -n= -t= -e= -x= -y= -c=cwd', operands: 'line' };

/** Programs that run another. */
export const wrappers: Programs = {
  'sudo doas': {
    options: `-u|--user= -g|--group= -p|--prompt= -C|--close-from= -D|--chdir=cwd -h|--host= -r|--role= -t|--type= -T= -U=
      -E --preserve-env=? -s|--shell -i|--login -e|--edit -l|--list`,
    operands: 'command',
    when: [
      { has: '-e', operands: 'edit...' },
      { has: '-s -i', language: 'shell' },
    ],
    dryRun: '-l',
  },
  'su runuser': {
    options: '-c|--command=shell -s|--shell= -g|--group= -u|--user=',
    language: 'shell',
    when: [{ has: '-u', operands: 'command' }],
  },
  env: {
    options: '-u|--unset= -C|--chdir=cwd -S|--split-string=line -i|--ignore-environment -P=',
    operands: 'command',
  },
  command: { options: '-v -V -p', operands: 'command', dryRun: '-v -V' },
  exec: { options: '-a=', operands: 'command' },
  'builtin nohup setsid busybox unbuffer chronic noglob nocorrect pkexec cross-env fakeroot proxychains torsocks xcrun arch':
    {
      operands: 'command',
    },
  'time gtime': { options: '-f|--format= -o|--output=write', operands: 'command' },
  'timeout gtimeout': { options: '-k|--kill-after= -s|--signal=', operands: 'text command' },
  nice: { options: '-n|--adjustment=', operands: 'command' },
  ionice: { options: '-c|--class= -n|--classdata= -p=', operands: 'command' },
  'taskset chrt': { operands: 'text command' },
  stdbuf: { options: '-i|--input= -o|--output= -e|--error=', operands: 'command' },
  caffeinate: { options: '-t= -w=', operands: 'command' },
  'strace ltrace': { options: '-o=write -e= -p= -s= -u= -E= -P=', operands: 'command' },
  'xvfb-run': { options: '-s|--server-args= -n|--server-num=', operands: 'command' },
  sshpass: { options: '-p=secret -f= -d=', operands: 'command' },
  chroot: { operands: 'text command', runsElsewhere: true },
  flock: { options: '-w|--timeout= -E= -c|--command=shell', operands: 'text command' },
  script: { options: '-c|--command=shell', operands: 'write command' },
  watch: {
    options: '-n|--interval= -d|--differences=? -x|--exec',
    operands: 'line',
    when: [{ has: '-x', operands: 'command' }],
  },
  hyperfine: {
    options: '-w|--warmup= -r|--runs= -p|--prepare=shell -s|--setup=shell -c|--cleanup=shell',
    operands: 'shell...',
  },
  concurrently: { options: '-n|--names= -c|--prefix-colors= -p|--prefix= -s|--success=', operands: 'shell...' },
  nodemon: { options: '-x|--exec=shell -w|--watch= -e|--ext=' },
  tmux: {
    options: '-L= -S= -f=',
    optionsFirst: true,
    subcommands: { 'new-session new': inTmux, 'new-window neww': inTmux, 'split-window splitw': inTmux },
  },
  screen: { options: '-S= -c= -t= -r=? -X', operands: 'command', dryRun: '-X -r' },
  'xargs gxargs': {
    options: `-I= -J= -i|--replace=? -n|--max-args= -L|--max-lines= -l=? -P|--max-procs= -s|--max-chars= -E= -e=? -R= -S=
      -d|--delimiter= -a|--arg-file=read -0|--null -r|--no-run-if-empty`,
    operands: 'command',
    special: 'xargs',
  },
  parallel: {
    options:
      '-j|-P|--jobs= -n|-N|--max-args= -a|--arg-file=read -S|--sshlogin= -C|--colsep= --joblog=write --halt= --dry-run',
    optionsFirst: true,
    dryRun: '--dry-run',
    special: 'parallel',
  },
  dotenv: { options: '-e= -f= -v= -c=?', operands: 'command', subcommands: { run: { operands: 'command' } } },
  'op doppler infisical volta': {
    subcommands: { run: { options: '--env-file= -c|--config= -p|--project= --node=', operands: 'command' } },
  },
  'aws-vault': { subcommands: { exec: { operands: 'text command' } } },
  'nix-shell': { options: '--run|--command=shell' },
  'systemd-run': { options: '-u|--unit= -p|--property= -E|--setenv= --uid= --gid=', operands: 'command' },
  'mise rtx': { subcommands: { 'exec x': { options: '-c|--command=shell -C|--cd=cwd', operands: 'command' } } },
  nix: { subcommands: { 'develop shell': { options: '-c|--command=command' } } },
  devbox: { subcommands: { run: { operands: 'command' } } },
  unshare: { options: '-w|--wd=cwd -S|--setuid= -G|--setgid=', operands: 'command' },
  sg: { options: '-c=shell' },
  direnv: { subcommands: { exec: { operands: 'text command' } } },
};
