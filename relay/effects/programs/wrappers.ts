import type { Programs, Row } from './row.ts';

const inTmux: Row = { options: '-s= -n= -t= -e= -x= -y= -c=cwd', operands: 'line' };

/** Programs that run another. */
export const wrappers: Programs = {
  'sudo doas': {
    options: `-u|--user= -g|--group= -p|--prompt= -C|--close-from= -D|--chdir=cwd -h|--host= -r|--role= -t|--type= -T|--command-timeout= -U|--other-user= -R|--chroot=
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
  'env genv': {
    abbreviates: true,
    options:
      '-u|--unset= -C|--chdir=cwd -S|--split-string=line -i|--ignore-environment -P= -a|--argv0= -0|--null -v|--debug',
    operands: 'command',
  },
  command: { options: '-v -V -p', operands: 'command', dryRun: '-v -V' },
  exec: { options: '-a=', operands: 'command' },
  'builtin nohup setsid busybox shx unbuffer chronic noglob nocorrect pkexec cross-env fakeroot proxychains torsocks xcrun arch':
    {
      operands: 'command',
    },
  'time gtime': { options: '-f|--format= -o|--output=write', operands: 'command' },
  'timeout gtimeout': {
    abbreviates: true,
    options: '-k|--kill-after= -s|--signal= --foreground --preserve-status',
    operands: 'text command',
  },
  'nice gnice': { abbreviates: true, options: '-n|--adjustment=', operands: 'command' },
  ionice: { options: '-c|--class= -n|--classdata= -p=', operands: 'command' },
  'taskset chrt': { operands: 'text command' },
  'stdbuf gstdbuf': { options: '-i|--input= -o|--output= -e|--error=', operands: 'command' },
  caffeinate: { options: '-t= -w=', operands: 'command' },
  'strace ltrace': { options: '-o|--output=write -e= -p= -s= -u= -E= -P= -a= -b= -I= -S= -X=', operands: 'command' },
  'xvfb-run': {
    options: '-s|--server-args= -n|--server-num= -e|--error-file= -f|--auth-file= -w|--wait=',
    operands: 'command',
  },
  sshpass: { options: '-p=secret -f= -d=', operands: 'command' },
  chroot: { operands: 'text command', runsElsewhere: true },
  flock: { options: '-w|--timeout|--wait= -E|--conflict-exit-code= -c|--command=shell', operands: 'text command' },
  script: { options: '-c|--command=shell', operands: 'write command' },
  watch: {
    options: '-n|--interval= -d|--differences=? -x|--exec',
    operands: 'line',
    when: [{ has: '-x', operands: 'command' }],
  },
  hyperfine: {
    options:
      '-w|--warmup= -r|--runs= -m|--min-runs= -M|--max-runs= -n|--command-name= -S|--shell= --export-json=write --export-markdown=write --conclude=shell -p|--prepare=shell -s|--setup=shell -c|--cleanup=shell',
    operands: 'shell...',
  },
  concurrently: { options: '-n|--names= -c|--prefix-colors= -p|--prefix= -s|--success=', operands: 'shell...' },
  nodemon: {
    options: '-x|--exec=line -w|--watch= -e|--ext= -i|--ignore= -d|--delay= -r|--require= -s|--signal= --config=',
    language: 'javascript',
    operands: 'script text...',
    when: [{ has: '-x', operands: 'line' }],
  },
  tmux: {
    options: '-L= -S= -f=',
    optionsFirst: true,
    subcommands: {
      'new-session new': inTmux,
      'new-window neww': inTmux,
      'split-window splitw': inTmux,
      'run-shell run': inTmux,
      'respawn-pane respawnp': inTmux,
      'send-keys send': { options: '-t= -N=', special: 'send-keys' },
    },
  },
  screen: { options: '-S= -c= -t= -r=? -X', operands: 'command', dryRun: '-X -r' },
  'xargs gxargs': {
    abbreviates: true,
    options: `-I= -J= -i|--replace=? -n|--max-args= -L= -l|--max-lines=? -P|--max-procs= -s|--max-chars= -E= -e=? -R= -S=
      -d|--delimiter= -a|--arg-file=read -0|--null -r|--no-run-if-empty --process-slot-var= --eof=? -t|--verbose
      -p|--interactive -x|--exit -o|--open-tty`,
    operands: 'command',
    special: 'xargs',
  },
  parallel: {
    options:
      '-j|-P|--jobs= -n|-N|--max-args= -a|--arg-file=read -S|--sshlogin= -C|--colsep= --joblog=write -I= -d|--delimiter= --delay= --timeout= --retries= --results= --tagstring= --halt= --dry-run',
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
  'systemd-run': {
    options:
      '-u|--unit= -p|--property= -E|--setenv= --uid= --gid= --description= --slice= --on-active= --on-calendar= --working-directory=cwd',
    operands: 'command',
  },
  'mise rtx': { subcommands: { 'exec x': { options: '-c|--command=shell -C|--cd=cwd', operands: 'command' } } },
  nix: { subcommands: { 'develop shell': { options: '-c|--command=command' } } },
  devbox: { subcommands: { run: { operands: 'command' } } },
  unshare: { options: '-w|--wd=cwd -S|--setuid= -G|--setgid=', operands: 'command' },
  sg: { options: '-c=shell' },
  'eatmydata nocache catchsegv dbus-run-session dbus-launch tini dumb-init toybox linux32 linux64 gnohup proxychains4 torify tsocks ifne winpty valgrind firejail systemd-inhibit systemd-cat cross-env-shell setpriv prlimit pkgx':
    { operands: 'command' },
  'gosu su-exec setuidgid setarch faketime envdir envchain setlock lockf runcon': { operands: 'text command' },
  run0: { options: '-u|--user= -g|--group= -D|--chdir=cwd', operands: 'command' },
  nsenter: { options: '-t|--target= -S|--setuid= -G|--setgid=', operands: 'command' },
  numactl: { options: '-C|--physcpubind= -N|--cpunodebind= -m|--membind= -i|--interleave=', operands: 'command' },
  cpulimit: { options: '-l|--limit= -p|--pid= -e|--exe=', operands: 'command' },
  'sandbox-exec': { options: '-f= -n= -p= -D=', operands: 'command' },
  'ssh-agent': { options: '-a= -t= -E= -P=', operands: 'command' },
  rlwrap: { options: '-C= -f= -H= -S= -s=', operands: 'command' },
  retry: { options: '-t|--times= -d|--delay= -u|--until= -w|--while=', operands: 'command' },
  daemonize: { options: '-c=cwd -e=write -o=write -p=write -l= -u= -E=', operands: 'command' },
  perf: {
    subcommands: {
      'stat record trace': {
        options: '-e|--event= -o|--output=write -r|--repeat= -F|--freq= -p|--pid=',
        operands: 'command',
      },
    },
  },
  entr: { options: '-s', operands: 'command', when: [{ has: '-s', operands: 'shell' }] },
  watchexec: { options: '-w|--watch= -e|--exts= -i|--ignore= -f|--filter= -d|--debounce= --shell=', operands: 'line' },
  'at batch': { options: '-f=script -q= -t=', language: 'shell', dryRun: '-l -r -d -c' },
  pee: { operands: 'shell...' },
  'env-cmd': { options: '-f|--file= -e|--environments= -r|--rc-file=', operands: 'command' },
  dotenvx: { subcommands: { run: { options: '-f|--env-file= -e|--env=', operands: 'command' } } },
  sops: { subcommands: { 'exec-env exec-file': { operands: 'text shell' } } },
  'nvm chamber': { subcommands: { exec: { operands: 'text command' } } },
  'fnm opam nodenv goenv jenv': { subcommands: { exec: { options: '--using= --switch=', operands: 'command' } } },
  rustup: { subcommands: { run: { operands: 'text command' } } },
  direnv: { subcommands: { exec: { operands: 'text command' } } },
};
