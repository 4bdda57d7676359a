import type { Programs, Row } from './row.ts';

const publish: Row = { options: '--dry-run --tag= --access= --otp=secret --registry=' };
const withBody: Row = { options: '-t|--title= -b|--body= -F|--body-file=read' };
const withdrawals: Programs = { unpublish: {}, deprecate: {} };

/** Registries and code hosts: the subcommands that release something, under all their aliases. */
export const publishing: Programs = {
  npm: {
    help: '--help -h',
    options: '-g|--global',
    subcommands: {
      ...withdrawals,
      'publish pub': publish,
      'dist-tag dist-tags': {},
      'owner author': {},
      'uninstall remove rm r un unlink': {},
    },
  },
  pnpm: { subcommands: { ...withdrawals, publish } },
  yarn: { subcommands: { publish, npm: { subcommands: { publish } } } },
  bun: { subcommands: { publish } },
  cargo: {
    options: '-p|--package= --manifest-path= --config= -Z=',
    subcommands: {
      publish: { options: '-n|--dry-run --registry= --token=secret' },
      yank: { options: '--version|--vers=' },
    },
  },
  'gradle gradlew': { options: '-m|--dry-run -x|--exclude-task= -p|--project-dir= -P= -D=' },
  'hf huggingface-cli': {
    subcommands: {
      upload: {
        options: '--repo-type= --revision= --include=+ --exclude=+ --commit-message= --token=secret --private',
        operands: 'text read',

        recursive: true,
      },
    },
  },
  'croc wormhole': {
    subcommands: { send: { options: '--code=secret --text=', operands: 'read...', recursive: true } },
  },
  gh: {
    help: '--help',
    options: '-R|--repo=',
    subcommands: {
      api: {
        options: '-X|--method= -H|--header= -f|--raw-field= -F|--field=upload --input=read -q|--jq= -t|--template=',
      },
      issue: { subcommands: { 'create new': withBody, comment: withBody, edit: withBody } },
      pr: { subcommands: { 'create new': withBody, comment: withBody, edit: withBody, review: withBody } },
      gist: {
        subcommands: { 'create new': { options: '-d|--desc= -f|--filename= -p|--public', operands: 'read...' } },
      },
      release: {
        subcommands: {
          'create new': {
            options: '-d|--draft -p|--prerelease -t|--title= -n|--notes= -F|--notes-file=read --target=',
            operands: 'text read...',
          },
          upload: { options: '--clobber', operands: 'text read...' },
        },
      },
    },
  },
};
