import type { Programs, Row } from './row.ts';

const rewrites = { operands: 'edit...', otherwise: '.' } as const;

/** Changes its operands only with one of these options. */
const fixesWith = (has: string, options = ''): Row => ({ options, when: [{ has, ...rewrites }] });

const biome = fixesWith(
  '--write',
  '--write|--fix|--apply|--apply-unsafe --config-path= --reporter= --max-diagnostics= --only= --skip=',
);
const ruffOptions =
  '--config= --select= --ignore= --extend-select= --exclude= --line-length= --target-version= --output-format=';

/** Editors, patchers, and the formatters and linters that rewrite files. */
export const editors: Programs = {
  'vi vim nvim ex': {
    options: '-c= --cmd= -u= -S= -R',
    operands: 'edit...',
    when: [{ has: '-R', operands: 'read...' }],
  },
  view: { operands: 'read...' },
  'nano pico emacs micro hx sudoedit': { options: '--eval= -l= -f=', operands: 'edit...' },
  ed: { options: '-p|--prompt=', operands: 'edit' },
  patch: {
    abbreviates: true,
    options: `-p|--strip= -i|--input=patch -d|--directory=cwd -o|--output=write -r|--reject-file= -F|--fuzz= -z= -B=
      -R|--reverse -C|--check|--dry-run`,
    operands: 'edit patch',
    dryRun: '--dry-run',
    special: 'patch',
  },
  'apply_patch applypatch': { special: 'patch' },
  prettier: {
    options: '-w|--write --config= --ignore-path= --parser= --plugin= --log-level= --tab-width= --print-width=',
    when: [{ has: '-w', operands: 'edit...' }],
  },
  'eslint oxlint stylelint standard markdownlint markdownlint-cli2': fixesWith(
    '--fix',
    '--fix -c|--config= --ext= -f|--format= --max-warnings= --rule= --ignore-pattern= -o|--output-file=write',
  ),
  biome: { subcommands: { check: biome, format: biome, lint: biome } },
  dprint: { subcommands: { fmt: rewrites } },
  'black isort': {
    options: '-l|--line-length= -t|--target-version= --config= --exclude= --profile= --check|--check-only --diff -c',
    operands: 'edit...',
    dryRun: '--check --diff -c',
  },
  ruff: {
    options: ruffOptions,
    when: [{ has: '--fix', ...rewrites }],
    subcommands: {
      format: { ...rewrites, dryRun: '--check --diff' },
      check: { ...fixesWith('--fix --fix-only'), dryRun: '--diff' },
    },
  },
  'autopep8 yapf autoflake clang-format swift-format': fixesWith('-i', '-i|--in-place --style= --max-line-length='),
  'gofmt goimports gofumpt shfmt': { ...fixesWith('-w', '-w|--write -r= -i= -local='), singleDash: true },
  'rustfmt stylua swiftformat': {
    options: '--edition= --config= --config-path= --emit=',
    operands: 'edit...',
    dryRun: '--check --lint --emit',
  },
  rubocop: fixesWith('-a -A', '-a|--autocorrect|--auto-correct -A|--autocorrect-all -c|--config= --only= -f|--format='),
  go: { singleDash: true, options: '-C=cwd', subcommands: { fmt: { operands: 'fill...', otherwise: '.' } } },
  cargo: {
    subcommands: {
      fmt: { options: '-p|--package= --manifest-path=', special: 'cargo-fmt' },
      fix: { operands: 'fill', otherwise: '.' },
    },
  },
};
