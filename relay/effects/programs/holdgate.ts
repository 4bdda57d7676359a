import type { Programs } from './row.ts';

/** Holdgate's own commands, so that rules can guard them and judge what `holdgate run` runs. */
export const holdgate: Programs = {
  'holdgate holdgate.js': {
    options: '--json -h|--help --agent= --scope= --dry-run',
    subcommands: {
      run: { options: '--gear= --stage=', operands: 'command' },
      gate: { optionsFirst: true },
      explain: { optionsFirst: true },
      install: {},
      uninstall: {},
      join: { options: '--owner= --install' },
      leave: {},
      trust: {},
      override: { options: '--reason= --for=' },
      policy: { subcommands: { check: {}, test: {}, use: {}, backtest: {}, publish: {} } },
      relay: { subcommands: { start: {}, stop: {} } },
      exception: {
        options: '--reason= --for= --note= --state=',
        subcommands: { request: {}, status: {}, list: {}, grant: {}, refuse: {}, revoke: {} },
      },
      fleet: { options: '--reason=' },
    },
  },
};
