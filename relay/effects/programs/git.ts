import type { Programs, Row } from './row.ts';

const message = '-m|--message= -F|--file=read';
const force = '-f|--force';
const dryRun = '-n|--dry-run';
const quiet = '-q|--quiet -v|--verbose';
const strategy = '-s|--strategy= -X|--strategy-option= -S|--gpg-sign=?';
const restoring = `-p|--patch -m|--merge --ours --theirs --conflict= --pathspec-from-file= --recurse-submodules=? ${quiet}`;
const listing = '--contains=? --merged=? --no-merged=? --points-at= --sort= --format= -l|--list';

const history: Row = {
  options: `-n|--max-count= -S= -G= -L= --grep= --author= --since|--after= --until|--before= --output=write --format=?
    --pretty=? -R --cached|--staged --stat=? --name-only --no-index`,
  when: [{ has: '--no-index', operands: 'read...' }],
};

const pushing: Row = {
  options: `${force} ${dryRun} ${quiet} --force-with-lease=? --force-if-includes -d|--delete --mirror --prune --all|--branches
    --tags --follow-tags -u|--set-upstream --no-verify --verify -o|--push-option= --repo= --receive-pack|--exec= --atomic`,
};

const subcommands: Programs = {
  add: { options: `${force} ${dryRun} ${quiet} -A|--all -u|--update -p|--patch` },
  am: {
    options: '-n|--no-verify -p= -3|--3way',
    operands: 'patch...',
    dryRun: '--abort --continue --skip --quit --show-current-patch',
    special: 'patch',
  },
  apply: {
    options:
      '-p= -C= --directory= --exclude= --include= --whitespace= -R|--reverse -3|--3way --check --stat --numstat --summary --cached',
    operands: 'patch...',
    dryRun: '--check --stat --numstat --summary --cached',
    special: 'patch',
  },
  archive: { options: '-o|--output=write --format= --prefix= --remote=' },
  bisect: { subcommands: { run: { operands: 'command' } } },
  'blame annotate': { options: '-L= --date=', operands: 'read...' },
  branch: {
    options: `${force} ${quiet} ${listing} -d|--delete -D -m|--move -M -c|--copy -C -r|--remotes -a|--all
      -u|--set-upstream-to= -t|--track=? --show-current`,
  },
  'cat-file': { options: '-p -e -t -s', dryRun: '-e -t -s', special: 'git-show' },
  checkout: {
    options: `${force} ${restoring} -b= -B= --orphan= -d|--detach -t|--track=?`,
    special: 'git-checkout',
  },
  'checkout-index': { options: `${force} -a|--all --prefix=` },
  'cherry-pick': { options: '-n|--no-commit -m|--mainline= -X|--strategy-option= --strategy= --abort --skip' },
  clean: {
    options: `${force} ${dryRun} -q|--quiet -d -x -X -i|--interactive -e|--exclude=`,
    dryRun: '-n',
    special: 'git-clean',
  },
  clone: {
    options: `${quiet} -b|--branch= -o|--origin= -c|--config= -j|--jobs= --depth= --filter= --reference= --template=
      --separate-git-dir= --bare --mirror`,
    operands: 'text fill',
    otherwise: '.',
  },
  commit: {
    options: `${message} ${quiet} -n|--no-verify --verify -a|--all --amend --no-edit -e|--edit -s|--signoff -C|--reuse-message=
      -c|--reedit-message= -t|--template= -u|--untracked-files=? -S|--gpg-sign=? --no-gpg-sign --author= --date= --fixup=
      --squash= --cleanup= --trailer= --allow-empty --allow-empty-message --dry-run -o|--only -i|--include -p|--patch`,
  },
  config: {
    options: `-f|--file= --global --system --local --worktree -l|--list --get --get-all --get-regexp --unset --unset-all --add
      --replace-all -t|--type= --default= --show-origin --bool -e|--edit`,
  },
  diff: { ...history, special: 'git-diff' },
  fetch: {
    options: `${force} ${quiet} -p|--prune --all -m|--multiple --depth= --deepen= --filter= --shallow-since= -j|--jobs=
      -t|--tags --unshallow --recurse-submodules=? --dry-run`,
  },
  'filter-branch': { options: `${force} --tree-filter= --index-filter= --env-filter= --msg-filter= --commit-filter=` },
  'format-patch': { options: '-o|--output-directory=fill' },
  gc: { options: '--prune=? --aggressive' },
  grep: {
    help: '--help',
    options: `-e= -f=read -A= -B= -C= -m|--max-count= -l|--files-with-matches|--name-only -F|--fixed-strings
      -i|--ignore-case --no-index --untracked`,
    operands: 'text read...',
    when: [{ has: '-e -f', operands: 'read...' }],
  },
  help: {},
  init: { options: '-b|--initial-branch= --template= --separate-git-dir= --object-format= --ref-format=' },
  lfs: { subcommands: { fetch: {}, pull: {}, push: {} } },
  log: history,
  'ls-files': { options: '-x|--exclude= --format= -z' },
  'ls-remote': { help: '--help' },
  merge: {
    options: `${message} ${strategy} ${quiet} --no-verify --verify --no-verify-signatures -n|--no-stat --abort --squash --no-ff --ff-only`,
  },
  mv: { options: `${force} ${dryRun} -k`, operands: 'move... target', dryRun: '-n' },
  pull: {
    options: `${force} ${strategy} ${quiet} --no-verify --no-verify-signatures -r|--rebase=? --depth=`,
  },
  push: pushing,
  'read-tree': { options: '--reset -u -m' },
  rebase: {
    options: `${strategy} ${quiet} -i|--interactive -x|--exec=shell --onto= --no-verify --verify -n|--no-stat -f|--force-rebase
      --abort --skip --continue --root`,
  },
  reflog: {
    subcommands: {
      expire: { options: `${dryRun} --expire= --expire-unreachable= --all` },
      delete: {},
      drop: {},
      show: {},
    },
  },
  remote: {
    options: quiet,
    subcommands: {
      add: { options: '-f|--fetch -t|--track= -m|--master=' },
      'remove rm': {},
      rename: {},
      'set-url': { options: '--push --add --delete' },
      show: { options: '-n' },
      prune: {},
      update: { options: '-p|--prune' },
    },
  },
  reset: { options: '--hard --soft --mixed --merge --keep -q|--quiet -p|--patch --pathspec-from-file=' },
  restore: { options: `${restoring} -s|--source= -S|--staged -W|--worktree`, special: 'git-checkout' },
  revert: { options: '-n|--no-commit -m|--mainline= --no-edit --abort' },
  'rev-parse': {},
  rm: {
    options: `${force} ${dryRun} -r --cached -q|--quiet --ignore-unmatch`,
    operands: 'delete...',
    recursive: '-r',
    dryRun: '-n --cached',
  },
  show: { ...history, special: 'git-show' },
  stash: {
    options: '-m|--message= -u|--include-untracked -a|--all -k|--keep-index -p|--patch -q|--quiet',
    subcommands: { push: {}, save: {}, pop: {}, apply: {}, drop: {}, clear: {}, list: {}, show: {}, branch: {} },
  },
  status: { options: '-s|--short -u|--untracked-files=?' },
  submodule: {
    options: '-q|--quiet',
    subcommands: {
      add: { options: `${force} -b|--branch= --name= --depth= --reference=` },
      'set-url': {},
      foreach: { options: '--recursive', operands: 'line' },
      deinit: { options: `${force} --all` },
      update: { options: `${force} --init --recursive --remote --depth= -j|--jobs=` },
    },
  },
  subtree: {
    options: '-P|--prefix= -m|--message= --squash',
    subcommands: { add: {}, pull: {}, push: {} },
  },
  'symbolic-ref': { options: '-m= --short -q|--quiet' },
  switch: {
    options: `-f|--force --discard-changes -c|--create= -C|--force-create= --orphan= -d|--detach -m|--merge -t|--track=? ${quiet}`,
  },
  tag: { options: `${message} ${force} ${listing} -a|--annotate -d|--delete -s|--sign -u|--local-user= -n=?` },
  'update-ref': { options: '-d -m=' },
  worktree: {
    subcommands: {
      add: { options: `${force} -b= -B= -d|--detach --reason=` },
      remove: { options: force },
      prune: { options: dryRun },
      list: {},
    },
  },
};

export const git: Programs = {
  'hub git-reset git-checkout git-restore git-switch git-clean git-stash git-branch git-push git-commit git-rm': {
    special: 'git-other-name',
  },
  git: {
    abbreviates: true,
    help: '--help -h',
    optionsFirst: true,
    options: `-C=cwd -c|--config-env= --attr-source= --git-dir= --work-tree= --namespace= --exec-path=? -P|--no-pager -p|--paginate --bare
      --no-optional-locks --no-replace-objects --literal-pathspecs --no-advice`,
    subcommands,
  },
};
